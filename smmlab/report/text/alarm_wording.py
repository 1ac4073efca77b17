"""Alarms in words, the same in the page, the terminal and a notification."""

import shlex
from collections.abc import Iterator
from datetime import datetime

from smmlab.report.history.alarms import Alarm, Review
from smmlab.report.history.load import SilentHost
from smmlab.report.history.regressions import Regression
from smmlab.report.history.series import Series
from smmlab.report.history.steps import FEWEST_NIGHTS
from smmlab.report.text import wording
from smmlab.results.labels import baseline_label, cell_label, counted
from smmlab.results.machine_kind import with_kind
from smmlab.results.records import NO_TOOL, cell_key

CALM = "No regression."
_MOST_CELLS = 8


def host_label(series: Series) -> str:
    return with_kind(series.host, series.kind)


def experiment_label(series: Series) -> str:
    return f"{series.plan.experiment} by hand" if series.by_hand else series.plan.experiment


def percent(series: Series, change: float) -> str:
    return f"{change:+.2%}" if series.is_exact else f"{change:+.1%}"


def headline(alarm: Alarm) -> str:
    hosts = sorted({host_label(each.series) for each in alarm.regressions})
    kind = "Accepted" if alarm.acceptance else "Provisional" if alarm.provisional else "Regression"
    sure = [each for each in alarm.regressions if each.provisional == alarm.provisional]
    worst = f"{percent(sure[0].series, abs(sure[0].change)).lstrip('+')} worse"
    if (count := len({(each.series.place, cell_key(each.series.cell)) for each in sure})) > 1:
        worst = f"{count} cells up to {worst}"
    return (
        f"{kind} {alarm.id}: {worst} on {wording.listed(hosts)} since {wording.when(alarm.since)}"
    )


def details(alarm: Alarm) -> Iterator[str]:
    yield from map(_cell, alarm.regressions[:_MOST_CELLS])
    if (left := len(alarm.regressions) - _MOST_CELLS) > 0:
        yield f"And {counted(left, 'more cell')}."
    yield from where_to_look(alarm)
    yield f"It began with run {alarm.typical.first.run.id}."
    yield from (f"Changed then: {change}" for change in alarm.changes)
    if not alarm.changes:
        yield "Nothing that the lab records changed then."
    if not alarm.acceptance and (command := bisect_command(alarm)):
        yield f"To find the commit: {command}"
    if alarm.acceptance:
        note = f": {alarm.acceptance.note}" if alarm.acceptance.note else "."
        yield f"Accepted on {wording.when(alarm.acceptance.time)}{note}"
    elif alarm.provisional:
        yield "It is notified if another night confirms it."
    else:
        yield f"If it is intended: smmlab check --accept {alarm.id}"


def bisect_command(alarm: Alarm) -> str | None:
    """None unless another commit brought another build."""
    series, commits = alarm.typical.series, alarm.typical.commits
    if commits is None or series.plan.tool == NO_TOOL or series.plan.variants:
        return None
    words = ["smmlab", "bisect", *(commit[:12] for commit in commits), series.plan.experiment]
    if series.plan.quick:
        words.append("--quick")
    if "mode" in series.cell:
        words += ["--mode", str(series.cell["mode"])]
    return shlex.join([*words, "--limit", series.host])


def where_to_look(alarm: Alarm) -> Iterator[str]:
    """A machine's speed is no part of a count."""
    regressions = alarm.regressions
    others = [each for each in regressions if not each.series.is_baseline]
    if any(each.ratio_change is not None for each in regressions):
        if not alarm.is_count:
            yield "Ratios to the baseline got worse, so a slow machine alone does not explain it."
    elif others and all(each.shared_with_baseline for each in others):
        shared = "OpenSSL or QEMU" if alarm.is_count else "the machine"
        yield (
            f"The baseline, {baseline_label(others[0].series.plan)}, got worse too and no ratio "
            f"did: look at what they share, such as {shared}."
        )


def silence(found: SilentHost) -> str:
    cells = f" for {found.cells}" if found.cells else ""
    return f"{found.host} gave no valid samples{cells} in {found.run}: {found.reason}"


def stopped(since: datetime) -> str:
    return (
        f"No night has run since {wording.when(since)}, so nothing since is judged. "
        "If that is intended: smmlab nightly --uninstall"
    )


def coverage(review: Review) -> Iterator[str]:
    """What was judged, so that no alarm is not mistaken for health."""
    own = [series for series in review.series if not series.relative]
    current = [series for series in own if series.direction and not series.is_stale]
    if review.no_night_since:
        yield stopped(review.no_night_since)
    yield f"{len(own) - len(review.unjudged)} of {len(own)} series judged."
    if single := [series for series in current if not series.is_judged]:
        yield f"Too little history for {len(single)}: a series needs two nights."
    if young := [series for series in current if series.is_judged and series.is_young]:
        yield (
            f"Only a large drop would show in {len(young)}, "
            f"with fewer than {FEWEST_NIGHTS + 1} nights."
        )
    if review.misdated:
        runs = counted(len(review.misdated), "run")
        yield f"Left out, as dated in the future: {runs}, such as {review.misdated[0]}."
    if stale := [series for series in review.unjudged if series.is_stale]:
        where = f"{experiment_label(stale[0])} on {host_label(stale[0])}"
        first = ", ".join(filter(None, (where, cell_label(stale[0].factors))))
        yield f"No recent value for {len(stale)}, such as {first}."
    if review.unfinished_night:
        yield f"The night {review.unfinished_night} is still running, or was killed."
    for name in sorted({s.plan.main_metric for s in review.unjudged if not s.direction}):
        word = shlex.quote(name)
        yield (
            f"It is not known which way is better for {name}. Say it once: "
            f"smmlab check --higher-is-better {word}, or --lower-is-better {word}"
        )


def _own_change(found: Regression) -> str:
    series = found.series
    said = f"{wording.lower_label(series.metric)} {percent(series, found.change)}"
    if not series.is_exact:
        return said
    old, new = (wording.number(series.amount(at)) for at in (found.step.before, found.step.after))
    return f"{said} ({old} to {new})"


def _cell(found: Regression) -> str:
    series = found.series
    parts = (experiment_label(series), host_label(series), cell_label(series.factors))
    said = [] if series.relative else [_own_change(found)]
    if found.ratio_change is not None:
        said.append(f"ratio to {baseline_label(series.plan)} {percent(series, found.ratio_change)}")
    line = f"{', '.join(filter(None, parts))}: {', '.join(said)}"
    return f"{line} (provisional)" if found.provisional else line
