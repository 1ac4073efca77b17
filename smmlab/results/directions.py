"""Which way is better for a metric whose plan does not say, as in an imported table."""

import re
from collections.abc import Mapping
from typing import Literal

from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.results.damage import skipping_damage
from smmlab.results.records import FORMAT, Record
from smmlab.results.store import read_record

Better = Literal["higher", "lower"]

_FILE = "directions.json"
_TIME = r"(?:[pnuµμm]|nano|micro|milli)?(?:s|secs?|seconds?)|mins?|minutes?|h|hrs?|hours?|days?"
_SIZE = r"(?:[kmgt]i?|kilo|mega|giga|kibi|mebi|gibi)?(?:b|bytes?|bits?)"
_PER = r"(?: ?/ ?| per )"
_RATE = re.compile(rf".*{_PER}(?:{_TIME})|(?:[kmgt]?b|[rqtf]|io)ps", re.IGNORECASE)
_COST = re.compile(rf"(?:{_TIME}|{_SIZE})(?:{_PER}.+)?", re.IGNORECASE)


class Directions(Record):
    format: int = FORMAT
    better: dict[str, Better]


def better_by_unit(unit: str) -> Better | None:
    """A rate is better higher. A time or a size is better lower, also for each of something."""
    if _RATE.fullmatch(unit):
        return "higher"
    return "lower" if _COST.fullmatch(unit) else None


def read_directions(lab: Lab) -> Mapping[str, Better]:
    """The direction that the user has stated for each metric."""
    with skipping_damage():
        return _directions(lab)
    return {}


def add_directions(lab: Lab, better: Mapping[str, Better]) -> None:
    with locked(lab.results / f".{_FILE}.lock"):
        stored = Directions(better={**_directions(lab), **better})
        write_atomically(lab.results / _FILE, stored.file_text())


def _directions(lab: Lab) -> Mapping[str, Better]:
    path = lab.results / _FILE
    return read_record(path, Directions).better if path.exists() else {}
