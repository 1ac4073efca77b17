"""Writes each role's defaults, argument specs and README table from its settings class."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args, get_origin

import yaml
from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from smmlab.ansible.variables import ROLE_SETTINGS
from smmlab.core.files import write_atomically
from smmlab.core.inventory import GENERATED, is_template
from smmlab.core.places import ASSETS

# The task files that check their variables before they start, where that is not `main`.
_ENTRY_POINTS = {"firmware": ["build"], "flash": ["main", "restore"]}
_LONGEST_LINE = 160  # for ansible-lint
_TABLE_HEADING = "## Variables\n"


class _Variable(NamedTuple):
    name: str
    default: object
    field: FieldInfo


def role_files() -> Iterator[tuple[Path, str]]:
    for role, model in ROLE_SETTINGS.items():
        folder = ASSETS / "roles" / role
        head = f"{GENERATED} from {model.__name__}.\n"
        variables = list(_variables(model))
        defaults = (_commented_default(role, variable) for variable in variables)
        yield folder / "defaults/main.yml", head + "\n".join(defaults)
        options = {variable.name: _option(variable) for variable in variables}
        spec = {"short_description": model.__doc__, "options": options}
        specs = dict.fromkeys(_ENTRY_POINTS.get(role, ["main"]), spec)
        yield folder / "meta/argument_specs.yml", head + _as_yaml({"argument_specs": specs})
        readme = folder / "README.md"
        written = readme.read_text() if readme.exists() else f"# smmlab.lab.{role}"
        prose = written.partition(_TABLE_HEADING)[0].rstrip()
        yield readme, f"{prose}\n\n{_TABLE_HEADING}\n{_table(variables)}"


def _variables(model: type[BaseModel]) -> Iterator[_Variable]:
    for name, field in model.model_fields.items():
        if isinstance(field.json_schema_extra, dict):
            yield _Variable(name, field.json_schema_extra["role_default"], field)


def _commented_default(role: str, variable: _Variable) -> str:
    name, default, field = variable
    stated = _as_yaml({name: default})
    if is_template(default) and len(stated) > _LONGEST_LINE:
        stated = f"{name}: >-\n{textwrap.indent(textwrap.fill(str(default), 100), '  ')}\n"
    if not name.startswith(f"{role}_"):
        stated = f"{stated.rstrip()}  # noqa: var-naming[no-role-prefix]\n"
    return f"# {field.description}\n{stated}"


def _option(variable: _Variable) -> dict[str, object]:
    _, default, field = variable
    kind = ansible_type(field)
    if is_template(default):  # Ansible would render it here, even for a host that has a value
        return {**kind, "description": f"{field.description} The default depends on the host."}
    return {**kind, "default": default, "description": field.description}


def _table(variables: Sequence[_Variable]) -> str:
    rows = ["| Variable | Default | Meaning |", "|---|---|---|"]
    for name, default, field in variables:
        shown = f"`{json.dumps(default)}`"
        if is_template(default):
            shown = "[depends on the host](defaults/main.yml)"
        rows.append(f"| `{name}` | {shown} | {field.description} |")
    return "".join(f"{row}\n" for row in rows)


def ansible_type(field: FieldInfo) -> dict[str, object]:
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
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=_LONGEST_LINE)


if __name__ == "__main__":
    for path, text in role_files():
        write_atomically(path, text)
