"""What the integrity monitor's schedules buy and cost, beside the published ones."""

import math
from collections.abc import Iterator, Mapping, Sequence

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate, estimate
from smmlab.report.analysis.study import NO_SMIS, Study
from smmlab.report.blocks import About, Block, Charts, Entry, Heading, Paragraph, Table
from smmlab.report.figures.palette import spare_style
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.sections.interference.figures import PAPER
from smmlab.report.table_entries import amount_entry, estimate_entry, value_entry
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.published import publication
from smmlab.results.records import Cell

POSITION = 45
TITLE = "The monitor's schedule"
_DETECTION, _LONGEST, _SHARE = "detection_time", "smi_time_longest", "smm_share"
_LOSSES = {"requests_per_second": "the server's rate", "throughput": "other work"}
Point = tuple[float, Estimate]  # the longest SMI, and a value


def blocks(results: Selection) -> Iterator[Block]:
    studies = [each for each in results.shipped_studies if each.plan.tool == "integrity"]
    found = [(study, cells) for study in studies if (cells := _measured(study))]
    if not found:
        return
    yield Paragraph(
        "The time to detect a change is that of one pass, at the pace that was measured. Each loss "
        "is against no slices in the same repetition. The longest SMI includes any time for which "
        "a VM was kept from its core. The published schedules are those of "
        f"{publication(PAPER).source}. They have no time to detect, and enter none of our figures."
    )
    for study, cells in found:
        heading = Heading(study.title, "".join(wording.vm_caveats([study])))
        yield About(study.host, [heading, Charts(_plots(study, cells)), _table(study, cells)])
    yield _published_table()


def _measured(study: Study) -> list[Cell]:
    """Imported values may be anything."""
    return [
        cell
        for cell in study.plan.cells
        if all(
            (value := study.value(cell, metric)) and 1e-12 < value.median < 1e12
            for metric in (_DETECTION, _LONGEST)
        )
    ]


def _loss(study: Study, cell: Cell, metric: str) -> Estimate | None:
    control = study.values({**cell, "schedule": NO_SMIS}, metric)
    own = study.values(cell, metric).items()
    losses = [
        1 - value / control[repetition] for repetition, value in own if control.get(repetition)
    ]
    return estimate(losses) if losses else None


def _published() -> dict[str, tuple[float, float]]:
    """Each one's length and rate."""
    rows = publication(PAPER).tables["schedules"].rows.items()
    return {name: (length, rate) for name, (length, rate) in rows if length and rate}


def _plots(study: Study, cells: Sequence[Cell]) -> list[Plot]:
    def points(values: Sequence[Estimate | None]) -> list[Point]:
        longest = (estimate(study.values(cell, _LONGEST).values()).median for cell in cells)
        return [(at, value) for at, value in zip(longest, values, strict=True) if value]

    times = {"our schedules": points([study.value(cell, _DETECTION) for cell in cells])}
    losses = {
        f"loss to {name}": points([_loss(study, cell, metric) for cell in cells])
        for metric, name in _LOSSES.items()
    }
    losses["published: share of time in SMM"] = [
        (length, estimate([length * rate])) for length, rate in _published().values()
    ]
    return [
        _plot(study, "detection", "Longest time to detect", "s", times),
        _plot(study, "loss", "Share that is lost", "1", losses),
    ]


def _plot(
    study: Study, name: str, label: str, unit: str, lines: Mapping[str, Sequence[Point]]
) -> Plot:
    series = [
        Series(
            title,
            spare_style(number),
            [value for _, value in points],
            published=title.startswith("published"),
            places=[math.log10(1000 * seconds) for seconds, _ in points],
            joined=False,
        )
        for number, (title, points) in enumerate(lines.items())
        if points
    ]
    places = [place for each in series for place in each.places]
    powers = range(math.floor(min(places)), math.floor(max(places)) + 2)
    return Plot(
        f"{study.plan.experiment} {study.host} {name}",
        study.title,
        wording.source([study]),
        Axis("Longest SMI (ms)", [f"{10.0**n:g}" for n in powers], list(powers), continuous=True),
        Scale.fitting(label, unit, ends_of(point for each in series for point in each.points)),
        series,
        host=study.host,
        notes=["Each point is one schedule."],
    )


def _table(study: Study, cells: Sequence[Cell]) -> Table:
    def loss(cell: Cell, metric: str) -> Entry:
        found = _loss(study, cell, metric)
        return estimate_entry(found, "1") if found else Entry("not measured", muted=True)

    rows = [
        [
            Entry(cell_label(cell)),
            *(value_entry(study, cell, metric) for metric in (_DETECTION, _LONGEST, _SHARE)),
            *(loss(cell, metric) for metric in _LOSSES),
        ]
        for cell in cells
    ]
    headings = ["Schedule", "Time to detect", "Longest SMI", "Share in SMM"]
    headings += [f"Share lost by {name}" for name in _LOSSES.values()]
    name = f"{study.plan.experiment} {study.host} schedules"
    return Table(f"Measured: {study.title}", headings, rows, True, wording.source([study]), name)


def _published_table() -> Table:
    rows = [
        [Entry(name), amount_entry(length, "s"), amount_entry(length * rate, "1")]
        for name, (length, rate) in _published().items()
    ]
    headings = ["Schedule", "SMI", "Share in SMM"]
    return Table("Published schedules", headings, rows, True, publication(PAPER).source)
