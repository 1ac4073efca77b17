"""One imported sample before its run has a plan, and whether two of them are the same."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pydantic import JsonValue

from smmlab.core.text import escape_controls
from smmlab.results.records import Sample

# Levels as text, sorted by factor, without those that are empty.
Levels = tuple[tuple[str, str], ...]
_ROUNDING = 1e-5  # a spreadsheet saves as few as six digits


class Machine(NamedTuple):
    platform: str
    emulated: bool
    build: Levels = ()  # as an exported table gives it


@dataclass(slots=True)
class Reading:
    """Far smaller than a Sample, since a table may hold millions. Its host has no LAB/ prefix."""

    time: datetime
    host: str
    machine: Machine
    levels: Levels
    repetition: int
    valid: bool
    metrics: dict[str, float]
    line: int | None = None  # in the table that is being read
    reason: str | None = None
    evidence: dict[str, JsonValue] | None = None
    raw: str | None = None

    @property
    def host_cell(self) -> tuple[str, Levels]:
        return self.host, self.levels

    @property
    def slot(self) -> tuple[str, Levels, int]:
        return self.host, self.levels, self.repetition


def levels_of(cell: Mapping[str, object]) -> Levels:
    texts = (
        (escape_controls(name), escape_controls(str(level).strip())) for name, level in cell.items()
    )
    return tuple(sorted(pair for pair in texts if pair[1]))


def share_a_sample(these: Iterable[Sample | Reading], those: Iterable[Sample | Reading]) -> bool:
    """Two labs may use one name for a run and its host, but do not get the same numbers."""

    def occasion(each: Sample | Reading) -> tuple[str, int, int]:
        return each.host.rpartition("/")[2], int(each.time.timestamp()) // 60, each.repetition

    seen: dict[tuple[str, int, int], list[dict[str, float]]] = {}
    for each in these:
        seen.setdefault(occasion(each), []).append(each.metrics)
    return any(same_values(held, e.metrics) for e in those for held in seen.get(occasion(e), ()))


def values_agree(these: Mapping[str, float], those: Mapping[str, float]) -> bool:
    """Whether no metric that both have differs by more than rounding."""
    return all(math.isclose(these.get(name, v), v, rel_tol=_ROUNDING) for name, v in those.items())


def same_values(these: Mapping[str, float], those: Mapping[str, float]) -> bool:
    """Whether they agree, and share a value other than zero."""
    return any(these.get(name) for name in those) and values_agree(these, those)
