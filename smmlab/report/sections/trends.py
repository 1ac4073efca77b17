"""Each night's medians and ratios, with the steps marked."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Block, Bullets, Charts, Entry, Fold, Paragraph
from smmlab.report.figures.palette import mode_of, style_of
from smmlab.report.history.alarms import Alarm, Review
from smmlab.report.history.series import Point, is_quick
from smmlab.report.history.series import Series as History
from smmlab.report.plot import Axis, Origin, Plot, Scale, Series
from smmlab.report.text import alarm_wording as wording
from smmlab.report.text.wording import lower_label, ratio_label
from smmlab.results.labels import baseline_label, cell_label, counted, level_label

POSITION = 45
TITLE = "Trends"
_NIGHTS_SHOWN = 90
_MOST_PLACES = 24
_CHANGES = "Each point is the change in a night's median since the first night shown."
_LEAST_MARGIN = 0.3  # percent, around the changes of a count


def blocks(results: Selection) -> Iterator[Block]:
    if review := results.history:
        yield from trend_blocks(review, [*review.alarms, *review.accepted])


def trend_blocks(review: Review, alarms: Sequence[Alarm]) -> Iterator[Block]:
    """`alarms` are those to describe. The steps of all are marked."""
    if not (places := _places(review)):
        return
    yield Paragraph(
        "Each point is one night's median. A ring marks the first night of a step, and is dotted "
        "until another night confirms it. A dotted line marks new firmware. Counts are drawn as "
        "their change since the first night shown, and no axis starts at zero. "
        + " ".join(wording.coverage(review))
    )
    for alarm in alarms:
        opened = alarm in review.confirmed
        yield Fold(wording.headline(alarm), [Bullets(list(wording.details(alarm)))], opened)
    charts = [lines for together in places[:_MOST_PLACES] for lines in _charts(together)]
    yield Charts([_plot(lines) for lines in charts])
    if changes := _firmware_entries(charts):
        yield Fold(f"{counted(len(changes), 'change')} of firmware", [Bullets(changes)])
    if len(places) > _MOST_PLACES:
        yield Paragraph("More trends are not drawn: 'smmlab check' judges them all.")


def _places(review: Review) -> list[list[History]]:
    """Where each alarm is largest, and then each host's first cells of each experiment."""
    places: dict[object, list[History]] = {}
    for series in review.series:
        if len(series.points) > 1:
            places.setdefault(series.place, []).append(series)
    alarming = (alarm.regressions[0].series.place for alarm in (*review.alarms, *review.accepted))
    first: dict[object, object] = {}
    for place, (series, *_) in places.items():
        subject = series.host, wording.experiment_label(series), is_quick(series.plan)
        first.setdefault(subject, place)
    return [places[place] for place in dict.fromkeys([*alarming, *first.values()])]


def _charts(together: Sequence[History]) -> list[list[History]]:
    """Exact counts have no drift of the machine for a ratio to cancel."""
    own = [series for series in together if not series.relative]
    ratios = [series for series in together if series.relative]
    if not ratios or all(series.is_exact for series in own):
        return [own]
    return [own, ratios]


def _shown_points(lines: Sequence[History]) -> list[Point]:
    """One for each run."""
    points = {point.time: point for each in lines for point in each.points}
    return [points[time] for time in sorted(points)[-_NIGHTS_SHOWN:]]


def _firmware_changes(points: Sequence[Point]) -> dict[datetime, str]:
    """By the time of the first run with the new firmware."""
    known = [(p.time, name) for p in points if (name := p.setup.provenance.get("firmware"))]
    return {time: f"{old} -> {new}" for (_, old), (time, new) in pairwise(known) if old != new}


def _firmware_entries(charts: Sequence[Sequence[History]]) -> list[Entry]:
    """Newest first. One that several experiments saw on a day is listed once."""
    seen = {
        (f"{time.astimezone(UTC):%Y-%m-%d}", lines[0].host, change): time
        for lines in charts
        for time, change in _firmware_changes(_shown_points(lines)).items()
    }
    newest_first = sorted(seen, key=lambda each: seen[each], reverse=True)
    return [Entry(f"{day}, {host}: {change}", host=host) for day, host, change in newest_first]


def _as_changes(by_time: dict[datetime, float]) -> dict[datetime, float]:
    """In percent. Modes differ by far more than a step, which one axis could not show."""
    first = next(filter(None, by_time.values()), 0)
    return {time: 100 * (value / first - 1) if first else 0 for time, value in by_time.items()}


def _scale(one: History, values: Sequence[float]) -> Scale:
    if one.relative:
        return Scale.around(ratio_label(one.metric, baseline_label(one.plan)), "", values)
    if not one.plan.counted:
        return Scale.around(one.metric.label, one.metric.unit, values)
    margin = max(_LEAST_MARGIN, 0.08 * (max(values) - min(values)))
    label = f"Change in {lower_label(one.metric)}"
    return Scale(label, "%", min(values) - margin, max(values) + margin)


def _plot(lines: Sequence[History]) -> Plot:
    one, plan = lines[0], lines[0].plan
    points = _shown_points(lines)
    times = [point.time for point in points]
    places = {time: at for at, time in enumerate(times)}
    compared = plan.factor(plan.baseline.factor)
    drawn, values = list[Series](), list[float]()
    for each in lines:
        by_time = {p.time: p.value for p in each.points if p.time in places}
        if plan.counted and not each.relative:
            by_time = _as_changes(by_time)
        values += by_time.values()
        drops = [step for step in each.drops if not (each.relative and step.by_size_alone)]
        steps = [*each.steps.moves, *drops]
        firsts = {each.points[step.at].time: not step.provisional for step in steps}
        level = each.cell[compared.name]
        drawn.append(
            Series(
                level_label(compared.name, level),
                style_of(level, compared.levels),
                [None if (v := by_time.get(t)) is None else Estimate(v, v, v, 1) for t in times],
                mode=mode_of(compared.name, level),
                steps=[(places[time], sure) for time, sure in firsts.items() if time in places],
                origins=[Origin(point.summary.stored.id, each.host, each.cell) for point in points],
            )
        )
    where = cell_label({name: v for name, v in one.factors.items() if name != compared.name})
    first, last = points[0].summary.stored.id, points[-1].summary.stored.id
    quick = is_quick(plan)
    dates = [f"{time.astimezone(UTC):%m-%d}" for time in times]
    experiment = wording.experiment_label(one)
    speed = "quick " if quick else ""
    ratio = "ratio" if one.relative else ""
    return Plot(
        f"trend {experiment} {one.host} {where} {speed}{ratio}".rstrip(),
        ", ".join(filter(None, (f"{experiment} on {wording.host_label(one)}", where))),
        f"From {len(times)} {speed}runs, {first} to {last}.",
        Axis("Night (UTC)", dates, list(range(len(times))), continuous=True),
        _scale(one, values),
        drawn,
        host=one.host,
        dense=True,
        meaning=_CHANGES
        if plan.counted and not one.relative
        else "Each point is one night's median.",
        new_firmware=[places[time] for time in _firmware_changes(points)],
    )
