"""What the SMIs did to throughput, latency, accounting and sleep."""

from collections.abc import Iterator

from smmlab.report.analysis.interference import HostStudies, Place
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import NO_SMIS
from smmlab.report.blocks import Block, Bullets, Charts, Entry, Paragraph
from smmlab.report.figures.palette import SeriesStyle, spare_style
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.sections.interference.figures import (
    PAPER,
    figure,
    published,
    source_entry,
    table,
)
from smmlab.report.table_entries import ratio_entry
from smmlab.report.text import wording
from smmlab.results.published import publication
from smmlab.results.records import Level

_JOBS = ("sha512", "compile", "disk", "tcp")
_DELAYS = {
    "Longest gap": ("spin", "gap_longest"),
    "Time in gaps": ("spin", "gap_share"),
    "Timer latency, mean": ("cyclictest", "timer_latency_mean"),
    "Timer latency, longest": ("cyclictest", "timer_latency_longest"),
    "In the deepest C-state": ("idle", "deepest_idle_share"),
    "In C0": ("idle", "awake_share"),
}
_PUBLISHED_SECONDS = 3


def blocks(host: HostStudies) -> Iterator[Block]:
    yield from _throughput(host)
    rows = [
        [source_entry(host, source), *(figure(host.at(source, w), m) for w, m in _DELAYS.values())]
        for source in host.sources_with(*(workload for workload, _ in _DELAYS.values()))
    ]
    if rows:
        yield table(host, "Gaps, timers and sleep", "delays", ["Source", *_DELAYS], rows)
    yield from _billing(host)


def _kept(place: Place | None) -> Entry:
    if place is None or place.study.plan.main_metric != "throughput":
        return Entry("not measured", muted=True)
    return ratio_entry(place.study, place.cell, NO_SMIS)


def _published_rate(source: Level) -> Entry:
    times = filter(None, published("compile", source))
    rates = (Entry(f"{1 / t:.2f}{wording.TIMES}", value=1 / t, unit="1") for t in times)
    return next(rates, Entry(""))


def _throughput(host: HostStudies) -> Iterator[Block]:
    sources = [source for source in host.sources_with(*_JOBS) if source != NO_SMIS]
    jobs = [job for job in _JOBS if host.sources_with(job)]
    if not sources:
        return
    rows = [
        [
            source_entry(host, source),
            figure(host.best_for_smis(source), "smm_share"),
            *(_kept(host.at(source, job)) for job in jobs),
            _published_rate(source),
        ]
        for source in sources
    ]
    headings = ["Source", "Time in SMM", *jobs, "Published: a compile"]
    yield table(host, "Throughput, as a ratio to no SMIs", "throughput", headings, rows)
    yield Bullets(publication(PAPER).tables["compile"].notes)
    series = [_series(host, job, spare_style(_JOBS.index(job))) for job in jobs]
    if drawn := [each for each in series if each.points]:
        yield Charts([_plot(host, drawn)])


def _series(host: HostStudies, job: str, look: SeriesStyle) -> Series:
    """Against each job's own percentage of time in SMM."""
    found = []
    for place in filter(None, (host.at(source, job) for source in host.sources)):
        share, kept = place.value("smm_share"), _kept(place).value
        if share and share.median and isinstance(kept, Estimate):
            found.append((100 * share.median, kept))
    found.sort(key=lambda point: point[0])
    return Series(job, look, [kept for _, kept in found], places=[share for share, _ in found])


def _plot(host: HostStudies, series: list[Series]) -> Plot:
    most = max(place for each in series for place in each.places)
    step = 5 if most <= 30 else 20
    ticks = list(range(0, int(most) + step + 1, step))
    left = [Estimate(share, share, share, 1) for share in (1 - tick / 100 for tick in ticks)]
    series = [Series("the time left", SeriesStyle("#444444", ""), left, places=ticks), *series]
    ends = ends_of(point for each in series for point in each.points)
    return Plot(
        f"interference {host.name} throughput",
        f"Interference on {host.studies[0].host_label}",
        wording.source(host.studies),
        Axis("Time in SMM (%)", list(map(str, ticks)), ticks, continuous=True),
        Scale.fitting("Throughput, as a ratio to no SMIs", "", ends),
        series,
        host=host.name,
        joint=True,
        notes=["The straight line is the share of time that the SMIs leave."],
    )


def _billing(host: HostStudies) -> Iterator[Block]:
    stated = publication(PAPER).tables["V"]
    rows = [
        [
            source_entry(host, source),
            figure(host.at(source, "sha512"), "billed_share"),
            figure(host.at(source, "sha512"), "source_billed_share"),
            *(
                Entry(f"{billed / _PUBLISHED_SECONDS:.1%}", value=billed / _PUBLISHED_SECONDS)
                if billed
                else Entry("")
                for billed in published("V", source) or [None] * len(stated.columns)
            ),
        ]
        for source in host.sources_with("sha512")
    ]
    if rows:
        headings = ["Source", "The job", "The SMIs' caller"]
        headings += [f"Published: {column.name}" for column in stated.columns]
        yield table(host, "CPU time billed during SHA-512, to wall time", "billing", headings, rows)
        yield Paragraph(
            "The kernel cannot see an SMI, so it bills that time to whichever task was on the core."
        )
