"""Writes the roles' defaults and argument specs from the classes that declare their variables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import yaml
from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from smmlab.ansible.variables import ROLE_SETTINGS
from smmlab.core.files import write_atomically
from smmlab.core.places import ASSETS

# The task files that check their variables before they start. A class with a docstring has `main`.
_ENTRY_POINTS = {"firmware": ["build"], "flash": ["main", "restore"]}
# The flash step checks these itself, so that a mistake in one stops the other hosts' writes too.
_CHECKED_WHEN_FLASHING = ("flash_graphics", "power_exclusive")


def role_files() -> Iterator[tuple[Path, str]]:
    for role, model in ROLE_SETTINGS.items():
        folder = ASSETS / "roles" / role
        head = f"--- # `python -m smmlab.ansible.role_files` writes this from {model.__name__}.\n"
        defaults, options = {}, {}
        for name, field in model.model_fields.items():
            if isinstance(field.json_schema_extra, dict):
                defaults[name] = field.json_schema_extra["role_default"]
                kind = {"type": "raw"} if name in _CHECKED_WHEN_FLASHING else _ansible_type(field)
                options[name] = {**kind, "description": field.description}
        yield folder / "defaults/main.yml", head + _as_yaml(defaults)
        if model.__doc__:
            spec = {"short_description": model.__doc__, "options": options}
            specs = dict.fromkeys(_ENTRY_POINTS.get(role, ["main"]), spec)
            yield folder / "meta/argument_specs.yml", head + _as_yaml({"argument_specs": specs})


def _ansible_type(field: FieldInfo) -> dict[str, object]:
    if get_origin(field.annotation) is Literal:
        return {"type": "str", "choices": list(get_args(field.annotation))}
    if field.annotation == list[str]:
        return {"type": "list", "elements": "str"}
    converts = any(isinstance(each, BeforeValidator) for each in field.metadata)
    if field.annotation in (str, int, float, bool) and not converts:
        return {"type": field.annotation.__name__}
    return {"type": "raw"}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # ansible-lint wants lists indented

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style  # the other would double each quote in a template


def _as_yaml(content: object) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=160)


if __name__ == "__main__":
    for path, text in role_files():
        write_atomically(path, text)
