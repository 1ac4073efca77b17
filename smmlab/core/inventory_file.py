"""Faults in the inventory's file that Ansible would pass over, or blame on something else."""

import codecs
import re
from pathlib import Path

import yaml

from smmlab.core.errors import UsageError
from smmlab.core.places import INVENTORY_NAMES, Lab
from smmlab.core.yaml_faults import ODD_SPACE, ODD_SPACE_CAUSE, pasted_fault

_COMMENT_OR_QUOTED = re.compile(r"""[#;].*|"[^"]*"|'[^']*'""")


def require_lab(lab: Lab) -> None:
    path = lab.inventory
    usual = [lab.root / name for name in INVENTORY_NAMES]
    if path in usual and not path.exists():
        raise UsageError(
            f"{lab.root} is not a lab directory: it has no {path.name}. "
            "Name one with -C DIR, or make one with `smmlab init DIR`"
        )
    others = [each for each in usual if each.exists() and each not in lab.inventories]
    if path in usual and others:
        raise UsageError(f"{lab.root} has both {path.name} and {others[0].name}. Remove one")
    for source in lab.inventories:
        if not source.exists():
            raise UsageError(f"Ansible is set to use the inventory {source}, which does not exist")
        for file in sorted(source.glob("[!.]*")) if source.is_dir() else [source]:
            if file.suffix in (".ini", ".yml", ".yaml"):
                _check_file(file)


def _check_file(path: Path) -> None:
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
            raise UsageError(f"{path} is in INI form. Rename it to {path.stem}.ini")
        try:
            yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:  # Ansible would name no line
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            line, cause = pasted_fault(error) or (line, error.problem)
            raise UsageError(f"{path}, line {line}, is not YAML: {cause}") from None
        except yaml.YAMLError as error:
            raise UsageError(f"{path} is not YAML: {error}") from None
    elif re.fullmatch(r"(---|\w+:)(\s.*)?", first):
        raise UsageError(f"{path} is in YAML. Rename it to {path.stem}.yml")
    elif content.startswith(codecs.BOM_UTF8 + b"["):
        # Before a comment the mark does no harm. Before a group, Ansible blames a host range.
        raise UsageError(
            f"{path} starts with a byte order mark, which Ansible cannot read. "
            "Save it as UTF-8 without one"
        )
