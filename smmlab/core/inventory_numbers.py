"""Values that YAML or INI turned into a number which is not what their user typed."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from smmlab.core.places import Lab

_NUMBER_TAGS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
# On a host's line, Ansible takes off one pair of quotes before it reads a value as Python.
_ON_A_HOSTS_LINE = re.compile(r"""\s(\w+)=(["']?)([-+.]?\d[\w.+-]*)\2(?!\S)""")
_ON_ITS_OWN_LINE = re.compile(r"\s*(\w+)\s*=\s*([-+.]?\d[\w.+-]*)\s*")


class Typed(NamedTuple):
    name: str
    text: str
    number: float
    quoted: str  # how to write it so that it stays text


@cache
def typed_numbers(lab: Lab) -> list[Typed]:
    """Only those that would be spelled otherwise as a number, as 0123 and 1.10 would."""
    found = (each for path in inventory_files(lab) for each in _in_file(path))
    return [each for each in found if each.text != str(each.number)]


def inventory_files(lab: Lab) -> list[Path]:
    beside = {path.parent for path in lab.inventories}
    folders = [folder / name for folder in beside for name in ("host_vars", "group_vars")]
    folders += filter(Path.is_dir, lab.inventories)
    paths = [*lab.inventories, *(path for folder in folders for path in folder.rglob("*"))]
    return [path for path in paths if path.is_file()]


def _in_file(path: Path) -> Iterator[Typed]:
    # What cannot be read is for Ansible to report.
    with suppress(OSError, ValueError, yaml.YAMLError):
        text = path.read_text("utf-8-sig", "replace")
        yield from _in_ini(text) if path.suffix == ".ini" else _in_yaml(text)


def _in_yaml(text: str) -> Iterator[Typed]:
    nodes, seen = [yaml.compose(text, yaml.SafeLoader)], set()
    while nodes:
        node = nodes.pop()
        if not isinstance(node, yaml.MappingNode) or node in seen:
            continue
        seen.add(node)
        for key, value in node.value:
            nodes.append(value)
            if value.tag in _NUMBER_TAGS:
                yield Typed(key.value, value.value, yaml.safe_load(value.value), '"{}"')


def _in_ini(text: str) -> Iterator[Typed]:
    for line in text.splitlines():
        if own := _ON_ITS_OWN_LINE.fullmatch(line):
            found = [(own[1], own[2], '"{}"')]
        else:
            found = [(name, value, "\"'{}'\"") for name, _, value in _ON_A_HOSTS_LINE.findall(line)]
        for name, value, quoted in found:
            with suppress(SyntaxError, ValueError):
                yield Typed(name, value, ast.literal_eval(value), quoted)
