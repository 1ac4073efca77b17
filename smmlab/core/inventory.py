"""How one of the inventory's variables is declared."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field

from smmlab.core.places import ASSETS

GENERATED = "--- # `python -m smmlab.ansible.role_files` writes this"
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


def shipped_roles() -> list[Path]:
    """Not the folder's listing, as in a checkout a lab's own roles lie beside ours."""
    listed = re.findall(r"graft (roles/\w+)", (ASSETS / "galaxy.yml").read_text())
    return [ASSETS / folder for folder in listed]


@cache
def role_defaults() -> Mapping[str, object]:
    """Those that a settings class declares."""
    texts = (path.read_bytes() for role in shipped_roles() for path in role.glob("defaults/*.yml"))
    ours = [yaml.safe_load(text) for text in texts if text.startswith(GENERATED.encode())]
    return {name: value for defaults in ours for name, value in defaults.items()}
