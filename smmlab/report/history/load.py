"""A lab's own runs as series, and the hosts that have stopped adding to them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from smmlab.core.places import Lab
from smmlab.report.analysis.summaries import Summary, drop_other_summaries, summary_of
from smmlab.report.history.series import Point, Series, is_quick
from smmlab.results import clock
from smmlab.results.metric_directions import read_directions
from smmlab.results.nights import Night
from smmlab.results.outgoing import outgoing_verdict
from smmlab.results.records import NO_TOOL, Cell, Plan, Run, cell_key
from smmlab.results.schedule import MISSED, nights_due
from smmlab.results.store import RunFolder, read_runs, set_aside_runs

MOST_NIGHTS = 400
# A host, an experiment, and whether its runs are quick ones with series of their own.
_Subject = tuple[str, str, bool]


@dataclass(frozen=True)
class SilentHost:
    """A host that gave no valid sample in the latest night, or run of an experiment."""

    host: str
    run: str
    reason: str
    cells: str = ""  # if the others have valid samples


@dataclass(frozen=True)
class History:
    series: list[Series]
    silences: list[SilentHost]
    misdated: list[str]  # runs that are left out, as they are dated in the future
    no_night_since: datetime | None  # if the lab runs nightly, and has stopped


def read_history(lab: Lab, nights: Sequence[Night], fewest_runs: int = 1) -> History:
    stored = read_runs(lab)
    drop_other_summaries(lab, {folder.path.name for folder, _ in stored} | set_aside_runs(lab))
    own = [(folder, run) for folder, run in stored if not run.foreign]
    # A variant that is tried by hand is edited from one run to the next.
    own = [(folder, run) for folder, run in own if run.night or not run.variants]
    # If all are in the future, they are at least in order.
    dated = [(folder, run) for folder, run in own if not clock.is_future(run.started)] or own
    runs_of = Counter(run.plan.experiment for _, run in dated)
    summaries = [
        summary_of(lab, folder)
        for folder, run in dated
        if runs_of[run.plan.experiment] >= fewest_runs
    ]
    due = nights_due(lab, nights)
    no_night_since = due[0] if due and clock.now() - due[0] > MISSED * due[1] else None
    all_series = _all_series(summaries, nights)
    directions = read_directions(lab)
    for series in all_series:
        last = series.points[-1].summary.stored
        series.stated_better = directions.get(last.plan.main_metric)
        if no_night_since and last.night:
            series.expected_until = clock.now()

    last_night = nights[-1:]
    if not due and any(_is_by_hand(run) and _follows(run, last_night) for _, run in dated):
        last_night = []  # it was a trial, and the lab has gone on without it
    silences = [
        *_never_measured(last_night),
        *_unread(lab, last_night, own),
        *_without_samples(summaries, nights_count=bool(last_night) or not nights),
    ]
    misdated = [run.id for _, run in own[: len(own) - len(dated)]]
    return History(all_series, silences, misdated, no_night_since)


def _is_by_hand(run: Run) -> bool:
    return not run.night and not run.imported


def _follows(run: Run, nights: Sequence[Night]) -> bool:
    return all(clock.recency(night.started) < clock.recency(run.started) for night in nights)


def _subjects(summary: Summary) -> list[_Subject]:
    plan = summary.stored.plan
    return [(host, plan.experiment, is_quick(plan)) for host in summary.hosts]


def _all_series(summaries: Sequence[Summary], nights: Sequence[Night]) -> list[Series]:
    """Runs by hand may try anything, so from the first night on they are kept apart.

    The runs before that night are the history of both kinds.
    """
    commits = {night.id: night.commit for night in nights}
    first = next((at for at, each in enumerate(summaries) if each.stored.night), len(summaries))
    earlier, later = summaries[:first], summaries[first:]
    by_hand = [each for each in later if _is_by_hand(each.stored)]
    regular = [each for each in later if not _is_by_hand(each.stored)]

    def subjects(runs: Sequence[Summary]) -> set[_Subject]:
        return {subject for each in runs for subject in _subjects(each)}

    of_nights = subjects(regular)
    of_hand = subjects(by_hand) | (subjects(earlier) - of_nights)
    nightly = _series_of([*earlier, *regular], of_nights, commits, by_hand=False)
    trials = _series_of([*earlier, *by_hand], of_hand, commits, by_hand=bool(later))
    counts = {_identity(series): series for series in nightly if series.plan.counted}
    for trial in trials:
        if trial.plan.counted and _identity(trial) in counts:
            _share_counts(counts[_identity(trial)], trial)
    return [*nightly, *(trial for trial in trials if len(trial.points) > trial.borrowed)]


def _identity(series: Series) -> object:
    plan = series.plan
    measured = series.host, plan.experiment, plan.main_metric, cell_key(plan.whole(series.cell))
    return measured, series.relative and plan.baseline


def _share_counts(nightly: Series, trial: Series) -> None:
    """A count is the same by night and by hand.

    So the first night to take it is compared with the last run by hand, and a run by hand with the
    last night. The next night has the last word on that trial.
    """
    earlier = [point for point in trial.points if point.time < nightly.points[0].time]
    if len(nightly.points) < MOST_NIGHTS:
        nightly.points[:0] = earlier[-1:]
    since = [point for point in trial.points if point.time > nightly.points[-1].time]
    trial.points = [*nightly.points, *since]
    trial.borrowed = len(nightly.points)


def _series_of(
    summaries: Sequence[Summary],
    subjects: set[_Subject],
    commits: dict[str, str | None],
    *,
    by_hand: bool,
) -> list[Series]:
    found = _AllSeries()
    latest: dict[tuple[str, str, bool], Summary] = {}
    newest: dict[tuple[str, bool], datetime] = {}
    for summary in summaries:
        run = summary.stored
        newest[run.plan.experiment, run.plan.quick] = run.started
        for host, experiment, _ in (each for each in _subjects(summary) if each in subjects):
            latest[host, experiment, run.plan.quick] = summary
            found.add(summary, host, run.commit or commits.get(run.night or ""))

    def is_alive(series: Series) -> bool:
        plan = latest[series.host, series.plan.experiment, series.plan.quick].run.plan
        # An import is a record of what was measured, not of what was meant to be.
        return plan.tool == NO_TOOL or series.plan.whole(series.cell) in map(plan.whole, plan.cells)

    alive = list(filter(is_alive, found.series))
    for series in alive:
        del series.points[:-MOST_NIGHTS]
        series.by_hand = by_hand
        series.expected_until = newest[series.plan.experiment, series.plan.quick]
    return alive


def _without_samples(summaries: Sequence[Summary], *, nights_count: bool) -> list[SilentHost]:
    """In the last night, and in the latest run of each experiment that was made since."""
    runs = [each.stored for each in summaries]
    last = next((run.night for run in reversed(runs) if run.night), None)
    start = next((at for at, run in enumerate(runs) if run.night == last), 0)
    found: dict[tuple[str, str, bool], SilentHost | None] = {}
    for summary in summaries[start:]:
        run = summary.stored
        if nights_count or not run.night:
            for host, own in summary.hosts.items():
                silence = own.silence and SilentHost(host, run.id, *own.silence)
                found[host, run.plan.experiment, bool(run.night)] = silence
    return list(filter(None, found.values()))


def _unread(
    lab: Lab, nights: Sequence[Night], stored: Sequence[tuple[RunFolder, Run]]
) -> Iterator[SilentHost]:
    """A night whose results are lost must not pass for one that found nothing wrong."""
    read = {run.id for _, run in stored} | set_aside_runs(lab)
    for name in (name for night in nights for name in night.runs):
        if name not in read and RunFolder(lab.results / name).is_measured:
            yield SilentHost("the lab", name, "its run.json cannot be read")


def _never_measured(nights: Sequence[Night]) -> Iterator[SilentHost]:
    for night in nights:
        for each in night.failures:
            if each.stage in ("start", "converge", "health") or (each.stage, each.host) == (
                "measure",
                None,
            ):
                cause = outgoing_verdict(each).detail.partition("\n")[0]
                yield SilentHost(each.host or "the lab", night.id, cause)


# A cell, its own series and its ratio's.
_CellSeries = tuple[Cell, Series, Series]


class _AllSeries:
    def __init__(self) -> None:
        self.series: list[Series] = []  # in the order of their first points
        self._by_key: dict[object, Series] = {}
        self._last_layout: dict[object, tuple[Plan, list[_CellSeries]]] = {}

    def add(self, summary: Summary, host: str, commit: str | None) -> None:
        figures = summary.hosts[host]
        if figures.setup is None:
            return
        setup = summary.stored.setups[figures.setup]
        repetitions = summary.stored.repetitions_on(host)
        cells = zip(self._layout(summary, host), figures.values, figures.ratios, strict=True)
        for (cell, own, relative), value, ratio in cells:
            for series, figure in ((own, value), (relative, ratio)):
                # A night that was cut short is noisier than the series has learnt to expect.
                if figure and 2 * figure[1] >= repetitions:
                    if not series.points:
                        self.series.append(series)
                    series.cell = cell
                    series.points.append(Point(summary, setup, commit, figure))

    def _layout(self, summary: Summary, host: str) -> list[_CellSeries]:
        """Most nights have the plan of the one before."""
        stored = summary.stored.plan
        key = (host, stored.experiment, stored.quick)
        last = self._last_layout.get(key)
        if last and last[0] == stored:
            return last[1]
        plan = summary.run.plan
        layout: list[_CellSeries] = []
        metric = (plan.main_metric, plan.metrics[plan.main_metric].unit)
        for cell in plan.cells:
            name = (host, stored.experiment, is_quick(stored), *metric, cell_key(plan.whole(cell)))
            own = self._by_key.setdefault((*name, None), Series(host, cell, relative=False))
            ratio = Series(host, cell, relative=True)
            layout.append((cell, own, self._by_key.setdefault((*name, plan.baseline), ratio)))
        self._last_layout[key] = stored, layout
        return layout
