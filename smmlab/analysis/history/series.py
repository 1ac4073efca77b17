"""A lab's own runs as series: one value a night for each cell, and its ratio to the baseline."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from smmlab.analysis.history.steps import Steps
from smmlab.analysis.readings import read_by_host
from smmlab.analysis.study import Study
from smmlab.places import Lab
from smmlab.results.nights import Night
from smmlab.results.records import NO_TOOL, Cell, Metric, Plan, Run, Setup, cell_key
from smmlab.results.store import RunFolder, read_runs

MOST_NIGHTS = 400


@dataclass(frozen=True)
class Point:
    run: Run
    setup: Setup
    commit: str | None
    value: float

    @property
    def time(self) -> datetime:
        return self.run.started


@dataclass(eq=False)
class Series:
    """Of the main metric. `cell` is as the latest run names it."""

    host: str
    cell: Cell
    relative: bool
    points: list[Point] = field(default_factory=list)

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
        return self.host, self.plan.experiment, self.plan.quick, cell_key(whole)

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if that is not known."""
        unit = self.metric.unit
        by_unit = "lower" if unit == "s" else "higher" if unit.endswith("/s") else ""
        return {"higher": 1, "lower": -1}.get(self.metric.better or by_unit, 0)

    @cached_property
    def steps(self) -> Steps:
        values = [point.value for point in self.points] if self.direction else []
        scaled = [value / self._scale for value in values] if self._scale else map(math.log, values)
        return Steps([self.direction * value for value in scaled])

    def change(self, before: float, after: float) -> float:
        """Between two levels of its steps, as a fraction of the first."""
        if self._scale:
            return self.direction * (after - before) / (abs(before) or 1)
        return math.expm1(self.direction * (after - before))

    def index_at(self, time: datetime) -> int | None:
        return next((at for at, point in enumerate(self.points) if point.time == time), None)

    @cached_property
    def _scale(self) -> float:
        """What stands in for logarithms where some value has none, or else 0."""
        values = [point.value for point in self.points]
        return 0 if min(values) > 0 else statistics.fmean(map(abs, values)) or 1


@dataclass(frozen=True)
class Silence:
    """A host that gave no valid sample in the latest night, or run of an experiment."""

    host: str
    run: str
    reason: str


@dataclass(frozen=True)
class History:
    series: list[Series]
    silences: list[Silence]


def read_history(lab: Lab, nights: Sequence[Night], fewest_runs: int = 1) -> History:
    commits = {run: night.commit for night in nights for run in night.runs}
    counted = list(_counted(lab, nights))
    runs_of = Counter(run.plan.experiment for _, run in counted)
    found: dict[object, Series] = {}
    latest: dict[tuple[str, str, bool], Run] = {}
    silences: dict[str, list[Silence]] = {}
    for folder, run in counted:
        if runs_of[run.plan.experiment] < fewest_runs:
            continue
        readings = read_by_host(folder, run)
        studies = [Study(run, host, readings[host]) for host in run.hosts]
        silences[run.plan.experiment] = [
            Silence(study.host, run.id, study.why_empty)
            for study in studies
            if _is_silent(study) and (not commits or (nights and run.id in nights[-1].runs))
        ]
        for study in studies:
            latest[study.host, run.plan.experiment, run.plan.quick] = run
            _add(found, study, commits.get(run.id))

    def is_followed(run: Run) -> bool:
        return not commits or run.id in commits or run.imported is not None

    def is_alive(series: Series) -> bool:
        plan = latest[series.host, series.plan.experiment, series.plan.quick].plan
        planned = series.plan.whole(series.cell) in map(plan.whole, plan.cells)
        # An import is a record of what was measured, not of what was meant to be.
        return (planned or plan.tool == NO_TOOL) and is_followed(series.points[-1].run)

    return History(
        [series for series in found.values() if is_alive(series)],
        [*_never_measured(nights[-1:]), *(each for row in silences.values() for each in row)],
    )


def _never_measured(nights: Sequence[Night]) -> Iterator[Silence]:
    for night in nights:
        for each in night.failures:
            if each.stage in ("start", "converge", "health") or (each.stage, each.host) == (
                "measure",
                None,
            ):
                yield Silence(each.host or "the lab", night.id, each.detail.partition("\n")[0])


def _counted(lab: Lab, nights: Sequence[Night]) -> Iterator[tuple[RunFolder, Run]]:
    """Once a lab runs nightly, what is measured by hand in between is left out."""
    nightly = {run for night in nights for run in night.runs}
    first = next((night.started for night in nights if night.runs), None)
    for folder, run in read_runs(lab):
        by_hand = first and run.started > first and run.id not in nightly and not run.imported
        if not run.foreign and not by_hand:
            yield folder, run


def _is_silent(study: Study) -> bool:
    losses = {loss for loss, _ in study.readings.lost.values()}
    return not study.valid_count and not (study.finished and losses == {"not available"})


def _add(found: dict[object, Series], study: Study, commit: str | None) -> None:
    plan = study.plan
    for cell in plan.cells:
        key = (study.host, plan.experiment, plan.quick, plan.main_metric, study.metric.unit)
        is_baseline = cell[plan.baseline.factor] == plan.baseline.level
        for baseline in (None,) if is_baseline else (None, plan.baseline):
            value = study.ratio(cell) if baseline else study.value(cell)
            # A night that was cut short is noisier than the series has learnt to expect.
            if study.setup and value and 2 * value.count >= study.repetitions:
                new = Series(study.host, cell, relative=baseline is not None)
                series = found.setdefault((*key, cell_key(plan.whole(cell)), baseline), new)
                series.cell = cell
                series.points.append(Point(study.run, study.setup, commit, value.median))
                del series.points[:-MOST_NIGHTS]
