"""A lab's history, reviewed: regressions with one cause make one alarm."""

import gc
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median_low

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.report.history.fit_cache import fit_all
from smmlab.report.history.load import SilentHost, read_history
from smmlab.report.history.regressions import Regression, find_regressions
from smmlab.report.history.series import Series
from smmlab.results.nights import (
    Acceptance,
    Mark,
    Night,
    add_acceptance,
    read_acceptances,
    read_nights,
)


@dataclass(frozen=True)
class Alarm:
    regressions: Sequence[Regression]  # confirmed ones first, and of those the largest
    acceptance: Acceptance | None = None

    @property
    def provisional(self) -> bool:
        return all(each.provisional for each in self.regressions)

    @property
    def is_count(self) -> bool:
        return self.regressions[0].is_count

    @property
    def since(self) -> datetime:
        return self.typical.first.time

    @property
    def typical(self) -> Regression:
        middle = median_low(each.first.time for each in self.regressions)
        return next(each for each in self.regressions if each.first.time == middle)

    @property
    def hosts(self) -> list[str]:
        return sorted({each.series.host for each in self.regressions})

    @property
    def id(self) -> str:
        return hashlib.sha256(
            repr((self.typical.first.run.id, self.hosts, self.typical.changes)).encode()
        ).hexdigest()[:6]

    @property
    def marks(self) -> list[Mark]:
        """Of its confirmed regressions, if it has any: the others have yet to show their size."""
        counted = (each for each in self.regressions if each.provisional == self.provisional)
        return list(dict.fromkeys(each.mark for each in counted))

    @property
    def changes(self) -> list[str]:
        others = (change for each in self.regressions for change in each.other_changes)
        return list(dict.fromkeys([*self.typical.shown_changes, *others]))


@dataclass(frozen=True)
class Review:
    series: Sequence[Series]
    alarms: Sequence[Alarm]  # confirmed ones first, and of those the counts'
    accepted: Sequence[Alarm]
    silences: Sequence[SilentHost]
    nights: Sequence[Night]  # oldest first
    misdated: Sequence[str] = ()
    no_night_since: datetime | None = None

    @property
    def confirmed(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if not alarm.provisional]

    @property
    def is_calm(self) -> bool:
        """Something was judged, and nothing is wrong."""
        is_wrong = self.alarms or self.silences or self.no_night_since
        return not is_wrong and any(series.is_judged for series in self.series)

    @property
    def unfinished_night(self) -> str | None:
        return self.nights[-1].id if self.nights and not self.nights[-1].finished else None

    def night_before(self, night: Night) -> str | None:
        earlier = (each.id for each in reversed(self.nights) if each.started < night.started)
        return next(earlier, None)

    @property
    def unannounced(self) -> list[Alarm]:
        notified = [mark for night in self.nights for mark in night.notified]
        return [
            alarm
            for alarm in self.confirmed
            if not all(r.provisional or r.is_marked(notified) for r in alarm.regressions)
        ]

    @property
    def unjudged(self) -> list[Series]:
        own = (each for each in self.series if not each.relative)
        return [each for each in own if each.is_stale or not each.is_judged]


def review(lab: Lab, fewest_runs: int = 1) -> Review:
    """Experiments with fewer runs than that are not read."""
    nights, acceptances = read_nights(lab), read_acceptances(lab)
    with without_garbage_collection():
        history = read_history(lab, nights, fewest_runs)
    fit_all(lab, history.series)
    by_acceptance: dict[int | None, list[Regression]] = {None: []}
    for found in find_regressions(history.series):
        covering = (at for at, each in enumerate(acceptances) if found.is_marked(each.marks))
        by_acceptance.setdefault(next(covering, None), []).append(found)
    alarms = map(Alarm, _by_cause(by_acceptance.pop(None)))
    return Review(
        history.series,
        sorted(alarms, key=lambda alarm: (alarm.provisional, not alarm.is_count, alarm.since)),
        [
            Alarm(group, acceptances[at])
            for at, found in by_acceptance.items()
            for group in _by_cause(found)
            if at is not None
        ],
        history.silences,
        nights,
        history.misdated,
        history.no_night_since,
    )


def accept_alarms(lab: Lab, found: Review, names: Sequence[str], note: str) -> None:
    alarms = {alarm.id: alarm for alarm in found.alarms}
    known = {*alarms, *(alarm.id for alarm in found.accepted)}
    if unknown := [name for name in names if name not in known]:
        raise UsageError(
            f"there is no alarm {unknown[0]!r}. The open ones: {', '.join(alarms) or 'none'}"
        )
    if marks := [mark for name in names if name in alarms for mark in alarms[name].marks]:
        add_acceptance(lab, Acceptance(time=datetime.now(UTC), note=note, marks=marks))


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """A history is many small objects and no garbage, which Python would search over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # This makes them all old, so that the next collection passes them over too.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


def _by_cause(regressions: Sequence[Regression]) -> list[list[Regression]]:
    """One cause is the same changes, or none, on about the same night."""
    groups: list[list[Regression]] = []
    for found in sorted(regressions, key=lambda each: (each.provisional, -abs(each.change))):
        group = next((group for group in groups if _share_a_cause(group[0], found)), None)
        if group is None:
            groups.append([found])
        else:
            group.append(found)
    return groups


def _share_a_cause(one: Regression, other: Regression) -> bool:
    if one.is_count != other.is_count:  # a busy machine's times would bury a count's small rise
        return False
    if one.changes != other.changes or not one.began_about(other.first.time):
        return False
    machine_wide = one.shared_with_baseline and other.shared_with_baseline
    return one.series.host == other.series.host or bool(one.changes) or machine_wide
