"""Which way is better for a metric whose plan does not say, as in an imported table."""

import re
from collections.abc import Mapping
from typing import Literal

from smmlab.core.places import Lab
from smmlab.results.records import FORMAT, Record
from smmlab.results.store import amend_record, read_optional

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
    stored = read_optional(lab.results / _FILE, Directions)
    return stored.better if stored else {}


def add_directions(lab: Lab, better: Mapping[str, Better]) -> None:
    path, empty = lab.results / _FILE, Directions(better={})
    amend_record(path, empty, lambda old: Directions(better={**old.better, **better}))
