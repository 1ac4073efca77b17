"""Slips in an inventory that Ansible would pass over, or blame on something else."""

import codecs
import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Annotated

import yaml
from pydantic import BeforeValidator

from smmlab.core.errors import UsageError
from smmlab.core.inventory_numbers import typed_numbers
from smmlab.core.places import ASSETS, INVENTORY_NAMES, Lab
from smmlab.core.yaml_faults import ODD_SPACE, ODD_SPACE_CAUSE, pasted_fault

LAPTOP_GROUPS = ("x200", "t60")
GROUPS = ("vm", *LAPTOP_GROUPS)
# An INI inventory makes a list only of quoted Python, so `a,b` and `[a, b]` arrive as text.
Names = Annotated[
    list[str],
    BeforeValidator(lambda v: re.findall(r"[^\s,\[\]'\"]+", v) if isinstance(v, str) else v),
]
_KEYS = ("ansible_ssh_private_key", "ansible_private_key")
_LOGIN = ("ansible_host", "ansible_user", "ansible_port", *_KEYS, *(f"{k}_file" for k in _KEYS))
_CLOSE = 0.88
_COMMENT_OR_QUOTED = re.compile(r"""[#;].*|"[^"]*"|'[^']*'""")


@cache
def role_defaults() -> Mapping[str, object]:
    files = (ASSETS / "roles").glob("*/defaults/main.yml")
    return {name: v for path in files for name, v in yaml.safe_load(path.read_bytes()).items()}


def lab_variables() -> frozenset[str]:
    return frozenset(role_defaults())


def usual_board(groups: Collection[str]) -> str:
    return "q35" if "vm" in groups else next(group for group in LAPTOP_GROUPS if group in groups)


def require_lab(lab: Lab) -> None:
    path = lab.inventory
    if not path.is_file():
        raise UsageError(
            f"{lab.root} is not a lab directory: it has no {path.name}. "
            "Name one with -C DIR, or make one with `smmlab init DIR`"
        )
    if others := [n for n in INVENTORY_NAMES if n != path.name and (lab.root / n).exists()]:
        raise UsageError(f"{lab.root} has both {path.name} and {others[0]}. Remove one")
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError(f"{path} is in UTF-16, which Ansible cannot read. Save it as UTF-8")
    text = content.decode("utf-8-sig", "replace")
    first = next(iter(re.findall(r"^[ \t]*([^\s#;].*?)\s*$", text, re.M)), "")
    for number, typed in enumerate(text.splitlines(), 1):
        # Ansible would take it for part of a name or a value.
        if ODD_SPACE.search(_COMMENT_OR_QUOTED.sub("", typed)):
            raise UsageError(f"{path}, line {number}: {ODD_SPACE_CAUSE}")
    if path.suffix != ".ini":
        if re.fullmatch(r"\[[\w:]+\]", first):
            raise UsageError(f"{path} is in INI form. Rename it to inventory.ini")
        try:
            yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:  # Ansible would name no line
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            line, cause = pasted_fault(error) or (line, error.problem)
            raise UsageError(f"{path}, line {line}, is not YAML: {cause}") from None
        except yaml.YAMLError as error:
            raise UsageError(f"{path} is not YAML: {error}") from None
    elif re.fullmatch(r"(---|\w+:)(\s.*)?", first):
        raise UsageError(f"{path} is in YAML. Rename it to inventory.yml")
    elif content.startswith(codecs.BOM_UTF8 + b"["):
        # Before a comment the mark does no harm. Before a group, Ansible blames a host range.
        raise UsageError(
            f"{path} starts with a byte order mark, which Ansible cannot read. "
            "Save it as UTF-8 without one"
        )


def misspelled_variables(variables: Mapping[str, object]) -> Iterator[str]:
    """Each reads on from a host's name. Any name that is not nearly the lab's is the user's own."""
    known = sorted({*lab_variables(), *_LOGIN})
    for name in (name for name in variables if name not in known):
        spelled = name.lower().replace("-", "_").replace("flavor", "flavour")
        close = difflib.get_close_matches(spelled, known, n=1, cutoff=_CLOSE)
        # Ansible has many more, such as ansible_ssh_host and ansible_hostname.
        if close and (close[0] not in _LOGIN or len(name) <= len(close[0]) + 1):
            yield f"has {name}, which nothing reads. Did you mean {close[0]}?"
    for name in (name for name in known if name in variables and not name.endswith("_command")):
        if re.search(r"\s[#;]", value := str(variables[name])):
            yield f"has {name}={value}. Under [group:vars], a comment needs a line of its own"


def misread_numbers(lab: Lab, variables: Mapping[str, object]) -> Iterator[str]:
    """Each reads on from a host's name, as a slip does."""
    for name, text, number, quoted in dict.fromkeys(typed_numbers(lab)):
        if name not in lab_variables() and not name.startswith("ansible_"):
            continue
        if variables.get(name) != number:
            continue  # it is another host's
        usual = role_defaults().get(name)
        if isinstance(usual, int | float) or name.endswith(("_port", "_timeout")):
            if re.fullmatch(r"0\d+", text) and int(text) != number:
                yield f"has {name}={text}, which YAML reads as octal. Remove the leading zero"
        else:
            shown = "..." if "pass" in name else text
            advice = f"put it in quotes, as {quoted.format(shown)}"
            yield f"has {name}={shown}, which is read as a number: {advice}"
