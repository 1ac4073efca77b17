"""How one of the inventory's variables is declared."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field

from smmlab.core.places import ASSETS

# An INI inventory makes a list only of quoted Python, so `a,b` and `[a, b]` arrive as text.
Names = Annotated[
    list[str],
    BeforeValidator(lambda v: re.findall(r"[^\s,\[\]'\"]+", v) if isinstance(v, str) else v),
]


class Variables(BaseModel, coerce_numbers_to_str=True, validate_default=True):
    """Each field is the inventory variable of that name."""


def variable(default: Any, description: str) -> Any:
    """A role's variable. A default that is a template has its value only in a playbook."""
    return Field(
        ... if is_template(default) else default,
        description=description,
        json_schema_extra={"role_default": default},
    )


def by_kind(field: str) -> str:
    """A default that is a field of the host's kind, in host_kinds.py."""
    return f"{{{{ (group_names | smmlab.lab.kind).{field} }}}}"


def vm_host_or(otherwise: str) -> str:
    """A default that is, for a VM, the machine that runs it."""
    is_vm = "(group_names | smmlab.lab.kind).is_vm"
    return f"{{{{ vm_host | default('localhost') if {is_vm} else {otherwise} }}}}"


def is_template(value: object) -> bool:
    return "{{" in str(value)


@cache
def role_defaults() -> Mapping[str, object]:
    files = (ASSETS / "roles").glob("*/defaults/main.yml")
    return {name: v for path in files for name, v in yaml.safe_load(path.read_bytes()).items()}
