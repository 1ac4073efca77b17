"""A chart as plain data. Two that are equal are drawn alike."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.figures.palette import SeriesStyle
from smmlab.report.text.wording import heading, lower_first
from smmlab.results.labels import plain_level
from smmlab.results.machine_kind import MachineKind, with_kind
from smmlab.results.records import Cell, Level

_NARROWEST_LOGARITHMIC, _WIDEST_LINEAR = 3, 100  # the greatest value over the least
_MARGIN, _LEAST_MARGIN = 0.06, 0.002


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
        """Logarithmic if a linear axis would squash the lower values. From zero if they near it."""
        shown = sorted(values) or [0.0]
        low, high = shown[0], shown[-1]
        if low > 0 and _is_squashed(shown):
            margin = min(math.exp(_MARGIN * (math.log(high) - math.log(low))), 1.9)
            return cls(label, unit, low / margin, high * margin, logarithmic=True)
        margin = max(_MARGIN * (high - low), _LEAST_MARGIN * abs(high)) or 1
        return cls(label, unit, 0 if 0 <= low <= high / 4 else low - margin, high + margin)

    @classmethod
    def around(cls, label: str, unit: str, values: Sequence[float]) -> Self:
        """Close enough to show a change of a few percent."""
        whole, low, high = cls.fitting(label, unit, values), min(values), max(values)
        margin = max(0.08 * (high - low), 0.03 * abs(high)) or 1
        return whole if whole.logarithmic else cls(label, unit, low - margin, high + margin)

    def share(self, low: float, high: float) -> float:
        """How much of the axis lies between two values."""
        along = math.log if self.logarithmic and low > 0 else float
        return (along(high) - along(low)) / (along(self.high) - along(self.low))


def _is_squashed(ordered: Sequence[float]) -> bool:
    """Whether a third of them would share the lowest fifth of a linear axis, or they span much."""
    low, high = ordered[0], ordered[-1]
    crowded = ordered[len(ordered) // 3] - low < (high - low) / 5
    return high > low * (_NARROWEST_LOGARITHMIC if crowded else _WIDEST_LINEAR)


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


class Origin(NamedTuple):
    """The samples behind a point. For a single one, `number` is its place in the run, from 1."""

    run: str
    host: str
    cell: Cell
    number: int | None = None


@dataclass(frozen=True)
class Series:
    """`points` and `dots` have an item for each tick. Dots are single samples."""

    label: str
    look: SeriesStyle
    points: Sequence[Estimate | None]
    dots: Sequence[Sequence[float]] = ()
    mode: str | None = None
    published: bool = False
    steps: Sequence[tuple[int, bool]] = ()  # the tick at which each began, and whether it is sure
    places: Sequence[float] = ()  # of its points, if they do not stand at the ticks
    joined: bool = True  # along a continuous axis
    origins: Sequence[Origin | None] = field(default=(), repr=False, compare=False)  # not drawn

    @property
    def is_measured(self) -> bool:
        """A line without markers is only a guide."""
        return bool(self.look.marker) and not self.published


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
    reference: tuple[str, SeriesStyle] | None = None  # what the line at 1 stands for
    legend: bool = True
    host: str | None = None
    dense: bool = False  # it has too many ticks for large markers
    new_firmware: Sequence[int] = ()  # the ticks just before which the firmware changed
    joint: bool = False  # its points are ratios, with intervals that hold for all of a report's
    meaning: str = ""  # a sentence on what a point is, if not the median of its repetitions
    notes: Sequence[str] = ()  # more sentences for its caption

    @property
    def description(self) -> str:
        return f"{self.scale.label}, by {lower_first(self.axis.label)}: {self.title}"

    @property
    def vm_kinds(self) -> list[MachineKind]:
        """Read from its hosts' labels, so that no section can forget to mark its figure."""
        named = " ".join([self.title, self.source, *self.axis.ticks])
        kinds: list[MachineKind] = ["emulated", "virtual"]
        return [kind for kind in kinds if with_kind("", kind) in named]


def ends_of(estimates: Iterable[Estimate | None]) -> list[float]:
    return [end for each in estimates if each for end in (each.low, each.high)]
