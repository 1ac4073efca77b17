"""One value a night for a cell, or for its ratio to the baseline."""

import math
import operator
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from smmlab.report.analysis.summaries import Figure, Summary
from smmlab.report.history.count_steps import CountSteps, repeats_exactly
from smmlab.report.history.noise import Step
from smmlab.report.history.steps import FEWEST_NIGHTS, Fit, Steps
from smmlab.results.machine_kind import MachineKind
from smmlab.results.metric_directions import Better, better_by_unit
from smmlab.results.records import NO_TOOL, Cell, Metric, Plan, Run, Setup, cell_key
from smmlab.results.schedule import MISSED

_WIDEST_SPREAD = 0.6
_MEDIAN_VARIANCE = 1.4  # of a few normal values, against that of their mean
_FEWEST_FOR_SPREAD = 3  # repetitions
_KERNEL = "instructions_kernel"  # grows with a sample's duration, however well a night repeats


def is_quick(plan: Plan) -> bool:
    """Whether it has series apart from the full form's. A count is the same in both."""
    return plan.quick and not plan.counted


@dataclass(slots=True)  # a year has 100,000, and a frozen one takes longer to make
class Point:
    summary: Summary
    setup: Setup
    commit: str | None
    figure: Figure

    @property
    def run(self) -> Run:
        return self.summary.run

    @property
    def value(self) -> float:
        return self.figure[0]

    @property
    def time(self) -> datetime:
        return self.summary.stored.started

    @property
    def build(self) -> tuple[object, object]:
        return self.setup.provenance.get("firmware"), self.setup.provenance.get("server_build")


@dataclass(eq=False)
class Series:
    """Of the main metric. `cell` is as the latest run names it."""

    host: str
    cell: Cell
    relative: bool
    points: list[Point] = field(default_factory=list)
    by_hand: bool = False  # in a lab that has nights too
    borrowed: int = 0  # how many of its first points are the nights', which answer for them
    stated_better: Better | None = None
    expected_until: datetime | None = None  # its experiment's newest run, or now if none comes
    is_steady: bool = False  # it is known to be judged, and to have no drop
    known_fit: Fit | None = None

    @property
    def is_judged(self) -> bool:
        return self.is_steady or self.steps.judged

    @property
    def is_young(self) -> bool:
        """Whether only a large drop would show."""
        return len(self.points) <= FEWEST_NIGHTS and not self.is_exact

    @cached_property
    def is_exact(self) -> bool:
        """Whether it is a count that repeats so well that one night confirms a small step."""
        plan = self.points[-1].summary.stored.plan
        if not plan.counted or plan.main_metric == _KERNEL:
            return False
        figures = [point.figure for point in self.points]
        has_one_client = plan.whole(self.cell).get("concurrency", 1) == 1
        is_known_to_repeat = has_one_client and plan.tool != NO_TOOL
        if figures[-1][1] < _FEWEST_FOR_SPREAD and not is_known_to_repeat:
            return False
        return repeats_exactly(_spreads(figures, self._scale), has_one_client=has_one_client)

    @property
    def drops(self) -> list[Step]:
        drops = [] if self.is_steady else self.steps.drops
        return [step for step in drops if step.at >= self.borrowed]

    @cached_property
    def is_stale(self) -> bool:
        """Whether the experiment has gone on for three nights or so without it."""
        if self.expected_until is None or self.expected_until == self.points[-1].time:
            return False
        times = [point.summary.stored.started for point in self.points]
        gaps = sorted(map(operator.sub, times[1:], times))
        since = self.expected_until - self.points[-1].time
        return bool(gaps) and since > MISSED * gaps[len(gaps) // 2]

    @property
    def plan(self) -> Plan:
        return self.points[-1].run.plan

    @property
    def metric(self) -> Metric:
        return self.plan.metrics[self.plan.main_metric]

    @property
    def emulated(self) -> bool:
        return self.points[-1].setup.emulated

    @property
    def kind(self) -> MachineKind:
        return self.points[-1].setup.kind

    @property
    def factors(self) -> Cell:
        named = self.plan.whole(self.cell) if self.plan.tool == NO_TOOL else self.cell
        return {name: level for name, level in named.items() if level != ""}

    @property
    def is_baseline(self) -> bool:
        return self.cell[self.plan.baseline.factor] == self.plan.baseline.level

    @property
    def place(self) -> object:
        """What it shares with the series that it is compared with."""
        whole = {**self.plan.whole(self.cell), self.plan.baseline.factor: ""}
        return self.host, self.plan.experiment, is_quick(self.plan), self.by_hand, cell_key(whole)

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if that is not known."""
        plan = self.points[-1].summary.stored.plan
        metric = plan.metrics[plan.main_metric]
        better = self.stated_better or metric.better or better_by_unit(metric.unit)
        return {"higher": 1, "lower": -1, None: 0}[better]

    @cached_property
    def steps(self) -> Steps | CountSteps:
        figures = [point.figure for point in self.points] if self.direction else []
        if self.is_exact:
            builds = [point.build for point in self.points]
            rebuilt = {at for at in range(1, len(builds)) if builds[at] != builds[at - 1]}
            return find_count_steps(figures, self.direction, self._scale, rebuilt)
        return find_steps(figures, self.direction, self._scale, self.known_fit)

    def change(self, before: float, after: float) -> float:
        """Between two levels of its steps, as a fraction of the first."""
        if self._scale:
            return self.direction * (after - before) / (abs(before) or 1)
        return math.expm1(self.direction * (after - before))

    def amount(self, level: float) -> float:
        """A level of its steps, in the metric's unit."""
        turned = self.direction * level
        return turned * self._scale if self._scale else math.exp(turned)

    def index_at(self, time: datetime) -> int | None:
        return next((at for at, point in enumerate(self.points) if point.time == time), None)

    @cached_property
    def _scale(self) -> float:
        """What stands in for logarithms where some value has none, or else 0."""
        values = [point.value for point in self.points]
        return 0 if min(values) > 0 else statistics.fmean(map(abs, values)) or 1


def find_steps(
    figures: Sequence[Figure], direction: int = 1, scale: float = 0, known: Fit | None = None
) -> Steps:
    """In the logarithms of the medians, or with a scale, in multiples of that."""
    errors = []
    for middle, count, deviation in figures:
        # One stalled repetition widens the deviation without moving the median.
        spread = min(deviation / (scale or middle), _WIDEST_SPREAD)
        errors.append(spread * math.sqrt((_MEDIAN_VARIANCE if count > 2 else 1) / count))
    return Steps(_values(figures, direction, scale), errors, known=known)


def find_count_steps(
    figures: Sequence[Figure], direction: int = -1, scale: float = 0, rebuilt: Collection[int] = ()
) -> CountSteps:
    return CountSteps(_values(figures, direction, scale), _spreads(figures, scale), rebuilt)


def _values(figures: Sequence[Figure], direction: int, scale: float) -> list[float]:
    return [direction * (middle / scale if scale else math.log(middle)) for middle, _, _ in figures]


def _spreads(figures: Sequence[Figure], scale: float) -> list[float]:
    return [deviation / (scale or middle) for middle, _, deviation in figures]
