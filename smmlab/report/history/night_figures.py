"""A night's main figures, and how far each has moved since the night before."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from smmlab.core.places import Lab
from smmlab.report.analysis.costs import Cost, costs
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import UNWALLED
from smmlab.report.history.alarms import Review
from smmlab.report.history.noise import Step
from smmlab.report.history.series import Point, Series
from smmlab.results.nights import Night
from smmlab.results.records import Level
from smmlab.results.store import RunFolder

_NIGHTS_JUDGED = 30
Judgement = Literal["changed", "unconfirmed", "within the noise", "too few nights"]


@dataclass(frozen=True)
class Movement:
    change: float  # as a fraction
    judgement: Judgement
    is_exact: bool
    earlier: Point

    @property
    def is_change(self) -> bool:
        return self.judgement in ("changed", "unconfirmed")


@dataclass(frozen=True)
class NightFigure:
    """The mode's own value, or with a `reference`, its cost as a ratio to that."""

    reference: Level | None
    value: Estimate
    movement: Movement | None  # None without an earlier value


@dataclass(frozen=True)
class HostFigures:
    cost: Cost
    figures: Sequence[NightFigure]


def night_figures(lab: Lab, night: Night, review: Review) -> list[HostFigures]:
    runs = [run for run in night.runs if RunFolder(lab.results / run).is_measured]
    chosen = costs(studies_of(lab, runs)) if runs else []
    found = [HostFigures(cost, _figures(cost, review)) for cost in chosen]
    return [each for each in found if each.figures]


def _figures(cost: Cost, review: Review) -> list[NightFigure]:
    value = cost.study.value(cost.cell(cost.subject))
    if value is None:
        return []
    own = _history(cost, review, cost.subject, relative=False)
    figures = [NightFigure(None, value, _movement(own))]
    ratios = {cost.baseline: cost.ratio(cost.subject)} | (
        {UNWALLED: cost.wall} if cost.wall else {}
    )
    for reference, ratio in ratios.items():
        if ratio is None:
            continue
        series = _history(cost, review, cost.subject, relative=True)
        if reference != cost.baseline:
            series = _divided(series, _history(cost, review, reference, relative=True))
        movement = _movement(series)
        if movement and cost.is_rate:  # its cost is a ratio of times
            movement = replace(movement, change=1 / (1 + movement.change) - 1)
        figures.append(NightFigure(reference, ratio, movement))
    return figures


def _history(cost: Cost, review: Review, mode: Level, *, relative: bool) -> Series:
    """Its recent nights, up to that of the cost. It has no points if that one did not count."""
    study, cell = cost.study, cost.cell(mode)
    wanted = study.host, cell, relative, False
    for series in review.series:
        if (series.host, series.cell, series.relative, series.by_hand) == wanted:
            runs = [point.summary.stored.id for point in series.points]
            if study.run.id in runs:
                points = series.points[: runs.index(study.run.id) + 1]
                return Series(study.host, cell, relative, points[-_NIGHTS_JUDGED:])
    return Series(study.host, cell, relative)


def _divided(above: Series, below: Series) -> Series:
    by_time = {point.time: point.figure for point in below.points if point.value > 0}
    points = []
    for point in above.points:
        if point.time in by_time:
            (top, count, top_deviation), (bottom, _, deviation) = point.figure, by_time[point.time]
            spread = math.hypot(top_deviation, top * deviation / bottom) / bottom
            points.append(replace(point, figure=(top / bottom, count, spread)))
    return replace(above, points=points)


def _movement(series: Series) -> Movement | None:
    if len(series.points) < 2 or min(point.value for point in series.points) <= 0:
        return None
    earlier, last = series.points[-2:]
    moved = math.log(last.value / earlier.value)
    steps = _last_steps(series, moved)
    if not steps and not series.is_exact:
        # Coming back from one wild night is no step, but it is a change.
        steps = _last_steps(replace(series, points=series.points[:-1]), -moved)
    judgement: Judgement = "too few nights" if series.is_young else "within the noise"
    if steps:
        is_unsure = steps[0].provisional or (series.relative and steps[0].by_size_alone)
        judgement = "unconfirmed" if is_unsure else "changed"
    return Movement(math.expm1(moved), judgement, series.is_exact, earlier)


def _last_steps(series: Series, moved: float) -> list[Step]:
    """Any that `check` would see on its last night, in that direction, if most of it is `moved`."""
    turned = replace(series, stated_better="lower" if moved > 0 else "higher")
    last = len(series.points) - 1
    return [s for s in turned.drops if s.at == last and abs(moved) > (s.before - s.after) / 2]
