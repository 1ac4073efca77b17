"""The paper's Tables V to VII and Figure 4: ours beside the published figures, never among them."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median

from smmlab.core.units import size_label
from smmlab.report.analysis.costs import shares_signer
from smmlab.report.analysis.host_comparison import host_comparisons
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import UNWALLED, Study
from smmlab.report.blocks import Block, Bullets, Charts, Entry, Fold, Heading, Paragraph, Table
from smmlab.report.figures.palette import style_of
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.table_entries import amount_entry, contender_entry, ratio_entry, value_entry
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.published import PublishedTable, publication
from smmlab.results.records import Cell

POSITION = 30
TITLE = "The paper"
_PAPER = "sutherland-2023"
_CITED = "Published figures are those of Sutherland, Coull and Ferguson (2023)."
_OPERATIONS = ("getpid", "open-close", "empty-smi", "sign-inprocess", "sign-smm")
_CLOCKS = (("s", "time_per_call", "time"), ("ticks", "ticks_per_call", "TSC ticks"))
_WALLS = ("process", "smm")
# How each column of Tables VI and VII is taken over the repetitions.
_RANKS: dict[str, Callable[[Sequence[float]], float]] = {
    "ticks_min": min,
    "ticks_q1": median,
    "ticks_median": median,
    "ticks_q3": median,
    "ticks_max": max,
}


def blocks(results: Selection) -> Iterator[Block]:
    timed = _chosen(results, ("paper-transitions", "transitions"), {"operation"})
    served = _chosen(results, ("paper-web", "handshake"), {"mode", "size"})
    if not timed and not served:
        return
    paper = publication(_PAPER)
    yield Paragraph(
        f"Whatever is marked as published is from {paper.source}. It was measured on the authors' "
        "machines and enters none of our figures. 'smmlab run paper' repeats their method."
    )
    tables = {
        "V": _table_v(paper.tables["V"], timed),
        "VI": _ranks("VI", paper.tables["VI"], [each for each in timed if not each.emulated]),
        "VII": _ranks("VII", paper.tables["VII"], [each for each in timed if each.emulated]),
    }
    if timed:
        yield from tables.values()
        ranks = (
            "In Tables VI and VII, our minimum and maximum are over all repetitions, and each "
            "quartile is the median of the repetitions' own."
        )
        yield Bullets([*paper.tables["V"].notes, ranks])
    else:
        yield Fold("Tables V to VII: published only, until transitions has run", [*tables.values()])
    yield from _figure_4(paper.tables["Figure 4"], served)


def _chosen(results: Selection, preferred: Sequence[str], factors: set[str]) -> list[Study]:
    """Each host's studies of the first of these experiments that it has run."""
    usable = [
        study
        for study in results.shipped_studies
        if study.valid_count
        and not study.plan.counted
        and study.plan.experiment in preferred
        and factors <= {factor.name for factor in study.plan.factors}
    ]
    first = {study.host for study in usable if study.plan.experiment == preferred[0]}
    return [s for s in usable if (s.plan.experiment == preferred[0]) == (s.host in first)]


def _source(studies: Sequence[Study]) -> str:
    return f"{wording.source(studies)} {_CITED}" if studies else f"We measured none. {_CITED}"


def _caption(table: PublishedTable, number: str) -> str:
    """The number comes last, as LaTeX puts its own first."""
    return f"{table.title[0].upper()}{table.title[1:]}, as in the published {number}"


def _operation(name: str) -> Entry:
    return contender_entry("operation", name, _OPERATIONS)


def _published(value: float | None, unit: str) -> Entry:
    """With the digits that were printed, no more and no fewer."""
    if value is None:
        return Entry("not available", muted=True)
    text = f"{value * 1e6:,.10g} \N{MICRO SIGN}s" if unit == "s" else f"{value:,.12g}"
    return Entry(text, value=value, unit=unit)


def _cell(study: Study, operation: str) -> Cell:
    """At the first level of any other factor."""
    return {**study.plan.cells[0], "operation": operation}


def _table_v(table: PublishedTable, studies: Sequence[Study]) -> Table:
    """A row for each machine, so that it fits a page however many there are."""
    rows = []
    for unit, metric, label in _CLOCKS:
        for study in studies:
            figures = (value_entry(study, _cell(study, name), metric) for name in _OPERATIONS)
            rows.append([Entry(study.host_label, host=study.host), Entry(label), *figures])
        for at, column in enumerate(table.columns):
            if column.unit == unit:
                stated = (table.rows[n][at] if n in table.rows else None for n in _OPERATIONS)
                figures = (_published(value, unit) for value in stated)
                rows.append([Entry(f"Published: {column.name}"), Entry(label), *figures])
    headings = [Entry("Machine"), Entry("In"), *map(_operation, _OPERATIONS)]
    return Table(
        _caption(table, "Table V"), headings, rows, True, _source(studies), "paper table v"
    )


def _ranks(number: str, table: PublishedTable, studies: Sequence[Study]) -> Table:
    rows = []
    for name in _OPERATIONS:
        for study in studies:
            found = {rank: list(study.values(_cell(study, name), rank).values()) for rank in _RANKS}
            if all(found.values()):
                machine = Entry(f"{study.host_label}, {study.platform}", host=study.host)
                figures = (
                    amount_entry(take(found[rank]), "ticks", table.title)
                    for rank, take in _RANKS.items()
                )
                rows.append([_operation(name), machine, *figures])
        if name in table.rows:
            figures = (_published(value, "ticks") for value in table.rows[name])
            rows.append([_operation(name), Entry(f"Published: {table.machine}"), *figures])
    headings = ["Operation", "Machine", *(each.name for each in table.columns)]
    caption = _caption(table, f"Table {number}")
    return Table(caption, headings, rows, True, _source(studies), f"paper table {number}")


def _figure_4(table: PublishedTable, studies: Sequence[Study]) -> Iterator[Block]:
    published = {int(c.name): v for c, v in zip(table.columns, table.rows["smm"], strict=True) if v}
    sized = [
        (study, each.headline_place)
        for each in host_comparisons(studies)
        for study in each.studies
        if each.compared == "mode" and isinstance(each.headline_place["size"], int)
    ]
    plots = [plot for study, place in sized if (plot := _plot(study, place, published))]
    if not plots:
        return
    yield Heading(
        "Figure 4", f"the request rate against size, relative to no isolation ({UNWALLED})"
    )
    yield Charts(plots)
    rows = [
        [
            Entry(study.host_label, [cell_label(_without_size(place))], host=study.host),
            *(_wall_entry(study, {**place, "mode": "smm", "size": n}) for n in published),
        ]
        for study, place in sized
    ]
    stated = (Entry(f"about {v:g}{wording.TIMES}", value=v, unit="1") for v in published.values())
    yield Table(
        _caption(table, "Figure 4"),
        ["Machine", *map(size_label, published)],
        [*rows, [Entry("Published"), *stated]],
        True,
        _source([study for study, _ in sized]),
        "paper figure 4",
    )
    yield Bullets(table.notes)


def _has_other_signer(study: Study, mode: str) -> bool:
    """An imported run may name no signers."""
    return {mode, UNWALLED} <= study.readings.signers.keys() and not shares_signer(study, mode)


def _wall_entry(study: Study, cell: Cell) -> Entry:
    if _has_other_signer(study, str(cell["mode"])):
        return Entry(f"{UNWALLED} has another signer", muted=True)
    return ratio_entry(study, cell, UNWALLED)


def _without_size(place: Cell) -> Cell:
    return {name: level for name, level in place.items() if name != "size"}


def _plot(study: Study, place: Cell, published: dict[int, float]) -> Plot | None:
    own = [size for size in study.plan.factor("size").levels if isinstance(size, int)]
    sizes = sorted({*own, *published})
    series = [
        Series(
            mode,
            style_of(mode),
            [study.ratio({**place, "mode": mode, "size": size}, UNWALLED) for size in sizes],
            mode=mode,
        )
        for mode in _WALLS
        if not _has_other_signer(study, mode)
    ]
    if not any(any(each.points) for each in series):
        return None
    stated = [Estimate(v, v, v, 1) if (v := published.get(size)) else None for size in sizes]
    series.append(Series("smm, published", style_of("smm"), stated, mode="smm", published=True))
    ends = ends_of(point for each in series for point in each.points)
    return Plot(
        f"paper figure 4 {study.host}",
        ", ".join(filter(None, (study.title, cell_label(_without_size(place))))),
        _source([study]),
        Axis.of_levels("size", sizes),
        Scale.fitting(f"Request rate relative to {UNWALLED}", "", [*ends, 1]),
        series,
        reference=(UNWALLED, style_of(UNWALLED)),
        joint=True,
        meaning=wording.UNPAIRED_POINTS if not study.plan.paired else "",
        host=study.host,
    )
