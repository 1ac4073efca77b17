"""The drops that are still open, each cell's own and its ratio's taken together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from smmlab.report.analysis.differences import (
    circumstances,
    known_changes,
    method,
    stored_circumstances,
)
from smmlab.report.history.noise import Step
from smmlab.report.history.series import Point, Series
from smmlab.results.labels import commit_label
from smmlab.results.nights import Mark

_CLEAR = 2  # standard errors


@dataclass(frozen=True, eq=False)
class Regression:
    """`series` is the cell's own, unless only its ratio shows the drop."""

    series: Series
    step: Step
    provisional: bool
    ratio_change: float | None  # None unless its ratio to the baseline got worse
    shared_with_baseline: bool

    @property
    def first(self) -> Point:
        return self.series.points[self.step.at]

    @property
    def change(self) -> float:
        return self.series.change(self.step.before, self.step.after)

    @property
    def is_count(self) -> bool:
        return self.series.plan.counted

    @property
    def mark(self) -> Mark:
        return Mark(
            host=self.series.host,
            since=self.first.time,
            changes=self.changes,
            size=abs(self.change),
            counted=self.is_count,
        )

    @cached_property
    def changes(self) -> tuple[str, ...]:
        """In the host's provenance, as it is stored. They identify a step, and are never shown."""
        return _changes(*self._around)

    @property
    def shown_changes(self) -> list[str]:
        then, now = (circumstances(point.run, point.setup) for point in self._around)
        return [*map(str, known_changes(then, now))]

    @property
    def other_changes(self) -> list[str]:
        """In the experiment and its sources."""
        old, new = self._around
        found = [*map(str, known_changes(method(old.run), method(new.run)))]
        if old.commit and new.commit and old.commit != new.commit:
            found.append(f"commit: {commit_label(old.commit)} -> {commit_label(new.commit)}")
        return found

    @property
    def commits(self) -> tuple[str, str] | None:
        """Those on each side of it, if their builds differ and neither had edits."""
        old, new = self._around
        if not old.commit or not new.commit or old.commit == new.commit or old.build == new.build:
            return None
        is_edited = old.commit.endswith("-dirty") or new.commit.endswith("-dirty")
        return None if is_edited else (old.commit, new.commit)

    def began_about(self, time: datetime) -> bool:
        """Noise can shift a step's start by a night, unless it is an exact count's."""
        around = self.series.points[self.step.at - 1 : self.step.at + 2]
        before, first = around[0].time, around[1].time
        after = around[2].time if len(around) > 2 else first + 1.5 * (first - before)
        return before < time < after if self.series.is_exact else before <= time <= after

    def is_marked(self, marks: Sequence[Mark]) -> bool:
        own = self.series.host, self.changes, self.is_count
        alike = (
            m for m in marks if (m.host, m.changes, m.counted) == own and self.began_about(m.since)
        )
        # A step's estimate moves as nights are added.
        slack = 0 if self.series.is_exact else 0.02
        return any(abs(self.change) <= 1.5 * mark.size + slack for mark in alike)

    @cached_property
    def _around(self) -> tuple[Point, Point]:
        """The nights on each side of it; or of a change one night off, if it had none."""
        points, at = self.series.points, self.step.at
        nights = (at,) if self.series.is_exact else (at, at - 1, at + 1)
        pairs = [(points[n - 1], points[n]) for n in nights if 0 < n < len(points)]
        return next((pair for pair in pairs if _changes(*pair)), pairs[0])


def find_regressions(all_series: Sequence[Series]) -> list[Regression]:
    places: dict[object, list[Series]] = defaultdict(list)
    for series in all_series:
        places[series.place].append(series)
    return [found for together in places.values() for found in _at_one_place(together)]


def _at_one_place(together: Sequence[Series]) -> Iterator[Regression]:
    own = [series for series in together if not series.relative]
    baseline = next((series for series in own if series.is_baseline), None)
    for series in own:
        ratio = next(
            (each for each in together if each.relative and each.cell == series.cell), None
        )
        relative = [
            step
            for step in (ratio.drops if ratio else ())
            if ratio and not _is_a_gain(baseline, series, ratio.points[step.at].time)
        ]
        leeway = 0 if series.is_exact else 1  # nights
        for step in series.drops:
            time = series.points[step.at].time
            at = ratio.index_at(time) if ratio else None
            twin = next((each for each in relative if at and abs(each.at - at) <= leeway), None)
            if ratio and twin:
                relative.remove(twin)
                change = ratio.change(twin.before, twin.after)
                yield Regression(series, step, step.provisional and twin.provisional, change, False)
            else:
                shared = _shift(baseline, time)[0] < (step.after - step.before) / 2
                yield Regression(series, step, step.provisional, None, shared)
        # A ratio shows what a noisy machine hides. An exact count that held has not got worse.
        if ratio and not series.is_exact:
            # A ratio has the noise of two cells, so its size alone is not enough.
            for step in (each for each in relative if not each.by_size_alone):
                change = ratio.change(step.before, step.after)
                yield Regression(ratio, step, step.provisional, change, False)


def _is_a_gain(baseline: Series | None, series: Series, time: datetime) -> bool:
    """A ratio also falls when the baseline gains more than the cell does."""
    (gain, error), (shift, own_error) = _shift(baseline, time), _shift(series, time)
    return gain > _CLEAR * error and shift > -max(_CLEAR * own_error, gain / 2)


def _shift(series: Series | None, time: datetime) -> tuple[float, float]:
    at = series.index_at(time) if series and series.steps.judged else None
    return series.steps.shift(at) if series and at else (0, 0)


def _changes(old: Point, new: Point) -> tuple[str, ...]:
    then, now = (stored_circumstances(point.run, point.setup) for point in (old, new))
    return tuple(map(str, known_changes(then, now)))
