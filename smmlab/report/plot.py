"""A chart as plain data. Two that are equal are drawn alike."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from smmlab.analysis.statistics import Estimate
from smmlab.report.palette import Look
from smmlab.report.wording import heading
from smmlab.results.labels import plain_level
from smmlab.results.records import Level

_WIDEST_LINEAR = 100


@dataclass(frozen=True)
class Scale:
    """The axis of values."""

    label: str
    unit: str
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def fitting(cls, label: str, unit: str, values: Iterable[float]) -> Self:
        """From zero, unless the values span too much for that."""
        shown = list(values) or [0.0]
        low, high = min(shown), max(shown)
        if 0 < low < high / _WIDEST_LINEAR:
            return cls(label, unit, low / 1.5, high * 1.5, logarithmic=True)
        return cls(label, unit, min(0, low * 1.06), max(0, high * 1.06) or float(low == 0))

    @classmethod
    def around(cls, label: str, unit: str, values: Sequence[float]) -> Self:
        """Close enough to show a change of a few percent."""
        whole, low, high = cls.fitting(label, unit, values), min(values), max(values)
        margin = max(0.08 * (high - low), 0.03 * abs(high)) or 1
        return whole if whole.logarithmic else cls(label, unit, low - margin, high + margin)


@dataclass(frozen=True)
class Axis:
    """What the values are set against. Along a `continuous` one, points are joined.

    Any other runs down the side, with a row for each name.
    """

    label: str
    ticks: Sequence[str]
    places: Sequence[float]
    continuous: bool = False
    hosts: Sequence[str] = ()  # that of each tick, for the page's filter

    @classmethod
    def of_names(cls, label: str, names: Sequence[str]) -> Self:
        return cls(label, list(names), list(range(len(names))))

    @classmethod
    def of_levels(cls, factor: str, levels: Sequence[Level]) -> Self:
        names = [plain_level(factor, level) for level in levels]
        sizes = [level for level in levels if isinstance(level, int) and level > 0]
        if factor == "size" and len(sizes) == len(levels):
            return cls(heading(factor), names, [math.log2(size) for size in sizes], continuous=True)
        numbers = all(isinstance(level, int) for level in levels)
        return cls(heading(factor), names, list(range(len(names))), continuous=numbers)


@dataclass(frozen=True)
class Series:
    """`points` and `dots` have an item for each tick. Dots are single samples."""

    label: str
    look: Look
    points: Sequence[Estimate | None]
    dots: Sequence[Sequence[float]] = ()
    mode: str | None = None
    published: bool = False
    steps: Sequence[tuple[int, bool]] = ()  # the tick at which each began, and whether it is sure
    places: Sequence[float] = ()  # of its points, if they do not stand at the ticks


@dataclass(frozen=True)
class Plot:
    """`title` and `source` are not drawn: they go in the page, and in the figure's caption.

    One of them names each host by its label, such as "vm1 (emulated)", which marks the figure.
    """

    name: str  # of its files
    title: str
    source: str  # which runs it uses
    axis: Axis
    scale: Scale
    series: Sequence[Series]
    reference: tuple[str, Look] | None = None  # what the line at 1 stands for
    legend: bool = True
    host: str | None = None
    dense: bool = False  # it has too many ticks for large markers
    new_firmware: Sequence[int] = ()  # the ticks just before which the firmware changed
    joint: bool = False  # its points are ratios, with intervals that hold for all of a report's
    meaning: str = ""  # a sentence on what a point is, if not the median of its repetitions
    notes: Sequence[str] = ()  # more sentences for its caption

    @property
    def description(self) -> str:
        return f"{self.scale.label} by {self.axis.label.lower()}: {self.title}"


def ends_of(estimates: Iterable[Estimate | None]) -> list[float]:
    return [end for each in estimates if each for end in (each.low, each.high)]
