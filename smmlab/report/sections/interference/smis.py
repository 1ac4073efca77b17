"""The SMIs themselves: each schedule as it was counted and timed, against Intel's guideline."""

from collections.abc import Iterator

from smmlab.report.analysis.interference import HostStudies, Place
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Block, Bullets, Charts, Entry
from smmlab.report.figures.palette import SeriesStyle, spare_style
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.sections.interference.figures import (
    PAPER,
    figure,
    published,
    source_entry,
    table,
)
from smmlab.report.text import wording
from smmlab.results.published import publication
from smmlab.results.records import Level

_RANKS = ("least", "median", "p90", "p99", "longest")
_COLUMNS = {
    "smis_per_second": "Counted a second",
    "smm_share": "Time in SMM",
    "smi_time_median": "Median",
    "smi_time_p99": "p99",
    "smi_time_longest": "Longest",
    "smi_share_too_long": "Over the guideline",
}
_MOST_DRAWN = 7


def blocks(host: HostStudies) -> Iterator[Block]:
    places = {source: host.best_for_smis(source) for source in host.sources}
    rows = [
        [source_entry(host, source), _stated(source), *(figure(place, m) for m in _COLUMNS)]
        for source, place in places.items()
    ]
    headings = ["Source", "Published", *_COLUMNS.values()]
    yield table(host, "SMIs, as counted and timed", "smis", headings, rows)
    yield Bullets([*publication(PAPER).tables["schedules"].notes, *host.reasons_not_available])
    timed = [(s, place) for s, place in places.items() if place.value("smi_time_median")]
    groups = (timed[at : at + _MOST_DRAWN] for at in range(0, len(timed), _MOST_DRAWN))
    if plots := [_plot(host, group) for group in groups]:
        yield Charts(plots)


def _stated(source: Level) -> Entry:
    length, rate = published("schedules", source) or (None, None)
    if length is None:
        return Entry("")
    return Entry(f"{1000 * length:g} ms", [f"{rate:g} a second"] if rate else [])


def _plot(host: HostStudies, timed: list[tuple[Level, Place]]) -> Plot:
    (limit,) = filter(None, published("guideline", "smi"))

    def relative(value: Estimate | None) -> Estimate | None:
        return value and Estimate(
            value.median / limit, value.low / limit, value.high / limit, value.count
        )

    series = [
        Series(str(s), spare_style(at), [relative(place.value(f"smi_time_{r}")) for r in _RANKS])
        for at, (s, place) in enumerate(timed)
    ]
    ends = [1, *filter(None, ends_of(point for each in series for point in each.points))]
    guideline = f"Intel's {1e6 * limit:g} \N{MICRO SIGN}s"
    return Plot(
        f"interference {host.name} durations",
        f"SMI durations on {host.studies[0].host_label}",
        wording.source(host.studies),
        Axis("Rank within a sample", _RANKS, list(range(len(_RANKS))), continuous=True),
        Scale.fitting(f"Duration, as a ratio to {guideline}", "", ends),
        series,
        reference=(guideline, SeriesStyle("#444444", "")),
        host=host.name,
    )
