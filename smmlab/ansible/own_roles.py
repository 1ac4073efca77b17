"""Finding a lab's own roles, and describing them for a host's record."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.playbook.role import Role
from ansible.playbook.role.include import RoleInclude

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.firmware.cache import content_key
from smmlab.hosts.own_roles import Applied
from smmlab.results.outgoing.withheld import stand_in


def locate_role(lab: Lab, name: str) -> str:
    """The lab may not be on Ansible's roles_path, so a role of its own is given as a path.

    With an absolute path, Ansible would take it for a role of this collection, and not load its own
    plugins. With a relative one, it may find it from a search path, and then make the whole path
    its `role_name`. Neither happens to a path that starts from a user's home.
    """
    folders = [lab.root / "roles" / name, *([lab.root / name] if "/" in name else [])]
    for folder in folders:
        if folder.is_dir():
            return f"~root/{os.path.relpath(folder, Path('~root').expanduser().resolve())}"
    return name


def describe_role(name: str, task: Any, templar: Any, variables: Mapping[str, Any]) -> Applied:
    """It covers the roles that this one depends on, and the host's values for their defaults."""
    play, manager = task.get_play(), task.get_variable_manager()
    try:
        include = RoleInclude.load(name, play, variable_manager=manager, loader=task.get_loader())
        role = Role.load(include, play, from_include=True)
    except AnsibleError as error:
        raise UsageError(f"cannot load the lab's own role {name}: {error.message}") from None
    folders = [Path(each.get_role_path()) for each in (role, *role.get_all_dependencies())]
    stated = sorted(role.get_default_vars().keys() & variables.keys())
    return Applied(
        files=content_key(folders),
        variables={each: stand_in(_value(templar, variables[each])) for each in stated},
    )


def _value(templar: Any, stated: object) -> str:
    try:
        value = templar.template(stated)
    except AnsibleUndefinedVariable:  # it needs a fact, which the role may gather itself
        value = stated
    return json.dumps(value, sort_keys=True, default=str)
