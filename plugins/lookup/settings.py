"""A role's variables as one mapping, for the steps that take them together."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from ansible.template import trust_as_template

from smmlab.ansible.kind_variables import forced_defaults
from smmlab.ansible.lab_directory import lab_of
from smmlab.ansible.variables import ROLE_SETTINGS, role_settings
from smmlab.core.errors import UsageError
from smmlab.core.extensions import use_lab
from smmlab.core.inventory import role_defaults

DOCUMENTATION = """
name: settings
short_description: Gives the variables of some of the lab's roles as one mapping
description:
  - A variable that the host does not set has its role's default, even if that role is not in the
    play.
  - The variables of C(power) include those of every power driver.
options:
  _terms: {description: "The roles, such as C(firmware) or C(power).", type: list, required: true}
  hosts: {description: "Give one mapping for each of these hosts instead.", type: list}
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(
        self, terms: list[str], variables: Mapping[str, Any], hosts: list[str] | None = None
    ) -> list[object]:
        if unknown := [role for role in terms if role not in ROLE_SETTINGS]:
            raise AnsibleError(f"{unknown[0]} is not one of {', '.join(ROLE_SETTINGS)}")
        try:
            with use_lab(lab_of(variables)):
                names = [name for role in terms for name in role_settings(role).model_fields]
        except UsageError:  # a broken driver, which the step then names in fewer words
            names = [name for role in terms for name in ROLE_SETTINGS[role].model_fields]
        if hosts is None:
            return [self._values(names, variables)]
        return [{host: self._values(names, variables["hostvars"].raw_get(host)) for host in hosts}]

    def _values(self, names: list[str], variables: Any) -> dict[str, object]:
        defaults = {
            name: trust_as_template(value) if isinstance(value, str) else value
            for name, value in role_defaults().items()
        }
        known = ChainMap(forced_defaults(variables["group_names"]), variables, defaults)
        templar = self._templar.copy_with_new_env(available_variables=known)
        return {name: templar.template(known[name]) for name in names if name in known}
