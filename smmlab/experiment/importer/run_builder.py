"""A run being put together from loose values, each of which counts once."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from smmlab.core.text import escape_controls
from smmlab.results.records import Sample

# Levels as text, sorted by factor, without those that are empty.
Levels = tuple[tuple[str, str], ...]
Slot = tuple[str, Levels, int]
# A spreadsheet saves as few as six digits, and a time without its seconds.
_ROUNDING = 1e-5
_RESAVED = timedelta(minutes=1)
_EXACT = timedelta(0)
_VIRTUAL = re.compile(
    r"^vm\b|(?<![a-z0-9])(q35|qemu|tcg|kvm|xen|hyper-v)(?![a-z])|virtual|vmware|emulat",
    re.IGNORECASE,
)


class Machine(NamedTuple):
    platform: str
    emulated: bool


def looks_emulated(platform: str) -> bool:
    return _VIRTUAL.search(platform) is not None


def levels_of(cell: Mapping[str, object]) -> Levels:
    texts = (
        (escape_controls(name), escape_controls(str(level).strip())) for name, level in cell.items()
    )
    return tuple(sorted(pair for pair in texts if pair[1]))


@dataclass(slots=True)
class Reading:
    """What will be a sample. Its host is named without its lab."""

    time: datetime
    host: str
    machine: Machine
    levels: Levels
    repetition: int
    valid: bool
    metrics: dict[str, float]
    line: int | None = None
    more: Mapping[str, Any] | None = None  # further fields of its sample

    @property
    def slot(self) -> Slot:
        return self.host, self.levels, self.repetition


class ClashError(ValueError):
    """Two readings claim to be the same sample."""

    def __init__(self, earlier: Reading, later: Reading) -> None:
        cell = "".join(f", {name} {level}" for name, level in later.levels)
        super().__init__(f"repetition {later.repetition} of {later.host}{cell}")
        self.earlier, self.later = earlier, later


@dataclass
class RunBuilder:
    label: str
    experiment: str
    units: dict[str, str] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    descriptive: set[str] = field(default_factory=set)  # of the names in its levels, no factors
    _valid: dict[Slot, Reading] = field(default_factory=dict)
    _invalid: dict[Slot, list[Reading]] = field(default_factory=dict)

    def append(self, reading: Reading) -> None:
        self.readings.append(reading)
        if reading.valid:
            self._valid[reading.slot] = reading
        else:
            self._invalid.setdefault(reading.slot, []).append(reading)

    def absorb(self, reading: Reading, *, resaved: bool = False) -> int:
        """Returns how many of its values are new. `resaved` if it may be a copy of a held one."""
        held = self._counterpart(reading, resaved)
        if held is None:
            self.append(reading)
            return len(reading.metrics) or 1
        before = len(held.metrics)
        held.metrics = held.metrics | {
            name: value for name, value in reading.metrics.items() if name not in held.metrics
        }
        return len(held.metrics) - before

    def _counterpart(self, reading: Reading, resaved: bool) -> Reading | None:
        valid, failed = self._valid.get(reading.slot), self._invalid.get(reading.slot, [])
        if reading.valid and valid:
            again = valid.time != reading.time and valid.metrics.keys() & reading.metrics.keys()
            if not _agree(valid.metrics, reading.metrics) or (again and not resaved):
                raise ClashError(valid, reading)
            return valid
        slack = _RESAVED if resaved else _EXACT
        for held in (*reversed(failed), *([valid] if valid else [])):
            if abs(held.time - reading.time) <= slack and _agree(held.metrics, reading.metrics):
                if held.valid == reading.valid:
                    return held
                if resaved and held.line is None and _same(held.metrics, reading.metrics):
                    raise ClashError(held, reading)
        return None

    def attempts(self) -> Iterator[tuple[Reading, int]]:
        """A valid reading is the last attempt, so that it is the one that counts."""
        made: dict[Slot, int] = {}
        for reading in self.readings:
            if reading.valid:
                yield reading, len(self._invalid.get(reading.slot, ())) + 1
            else:
                made[reading.slot] = made.get(reading.slot, 0) + 1
                yield reading, made[reading.slot]

    def cells(self) -> list[Levels]:
        return list(dict.fromkeys(reading.levels for reading in self.readings))

    def varied(self) -> set[str]:
        """The names that have more than one level on some host."""
        first: dict[str, Levels] = {}
        return {
            name
            for host, cell in {reading.slot[:2] for reading in self.readings}
            for name, _ in set(cell).symmetric_difference(first.setdefault(host, cell))
        }

    def take_descriptions(self) -> dict[str, dict[str, str]]:
        """Removes the descriptive columns from the levels, and returns each host's."""
        names = self.descriptive - self.varied()
        if not names:
            return {}
        found = {
            host: {name: text for name, text in cell if name in names}
            for host, cell in {reading.slot[:2] for reading in self.readings}
        }
        self._relevel({c: tuple(pair for pair in c if pair[0] not in names) for c in self.cells()})
        return found

    def adopt_constants(self, other: "RunBuilder") -> None:
        """An export shows a fixed factor only if some run varies it, so two exports may differ."""
        names = {name for cell in self.cells() for name, _ in cell}
        first, *others = other.cells() or [()]
        constant = [pair for pair in set(first).intersection(*others) if pair[0] not in names]
        if constant:
            self._relevel({cell: tuple(sorted([*cell, *constant])) for cell in self.cells()})

    def _relevel(self, cells: Mapping[Levels, Levels]) -> None:
        readings, self.readings, self._valid, self._invalid = self.readings, [], {}, {}
        for reading in readings:
            reading.levels = cells[reading.levels]
            self.append(reading)


def share_a_sample(these: Iterable[Sample | Reading], those: Iterable[Sample | Reading]) -> bool:
    """Two labs may use one name for a run and its host, but do not get the same numbers."""

    def occasion(each: Sample | Reading) -> tuple[str, int, int]:
        return each.host.rpartition("/")[2], int(each.time.timestamp()) // 60, each.repetition

    seen: dict[tuple[str, int, int], list[dict[str, float]]] = {}
    for each in these:
        seen.setdefault(occasion(each), []).append(each.metrics)
    return any(_same(held, e.metrics) for e in those for held in seen.get(occasion(e), ()))


def _agree(these: Mapping[str, float], those: Mapping[str, float]) -> bool:
    return all(math.isclose(these.get(name, v), v, rel_tol=_ROUNDING) for name, v in those.items())


def _same(these: Mapping[str, float], those: Mapping[str, float]) -> bool:
    return any(these.get(name) for name in those) and _agree(these, those)
