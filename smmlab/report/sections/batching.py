"""What batches in SMM gain and cost: as measured, and as the paper's SMI would have it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate, estimate
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import About, Block, Charts, Entry, Heading, Paragraph, Table
from smmlab.report.figures.palette import style_of
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.table_entries import MORE_CELLS, estimate_entry, value_entry
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.published import publication
from smmlab.results.records import Cell, CellKey, cell_key

POSITION = 42
TITLE = "Batching"
_RATE, _MEAN, _LONGEST = "connections_per_second", "batch_mean", "smi_time_longest"
_MOST_SWEEPS = 6


@dataclass(frozen=True)
class _Sweep:
    """Cells that differ only in their limit and their number of clients."""

    study: Study
    place: Cell
    cells: Sequence[Cell]

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.study.title, cell_label(self.place))))

    def name(self, part: str) -> str:
        return f"{self.study.plan.experiment} {self.study.host} {cell_label(self.place)} {part}"

    def clients(self, cell: Cell) -> int:
        return int(self.study.plan.whole(cell)["concurrency"])

    def derived(self, cell: Cell, formula: Callable[[float, float], float]) -> Estimate:
        """From each sample's rate and mean batch."""
        rates, means = (self.study.values(cell, metric) for metric in (_RATE, _MEAN))
        return estimate(formula(rate, means[repetition]) for repetition, rate in rates.items())

    def latency(self, cell: Cell) -> Estimate:
        return self.derived(cell, lambda rate, _: self.clients(cell) / rate)

    def longest(self, cell: Cell) -> Estimate:
        return estimate(self.study.values(cell, _LONGEST).values())


def blocks(results: Selection) -> Iterator[Block]:
    found = [(study, sweeps) for study in results.studies if (sweeps := _sweeps(study))]
    if not found:
        return
    yield Paragraph(
        "Each line is one limit on the digests in an SMI, and its points are the numbers of "
        "clients. Latency is the mean time for a whole exchange, handshake included: the clients "
        "divided by the rate. The longest SMI is each sample's own, so it includes any time for "
        "which a VM was kept from its core. Both are placed at their medians."
    )
    for study, sweeps in found:
        shown = [block for sweep in sweeps[:_MOST_SWEEPS] for block in _blocks_of(sweep)]
        if len(sweeps) > _MOST_SWEEPS:
            shown.append(MORE_CELLS)
        yield About(study.host, shown)


def _sweeps(study: Study) -> list[_Sweep]:
    groups: dict[CellKey, list[Cell]] = {}
    for cell in study.plan.cells:
        if "batch" in cell and _is_measured(study, cell):
            place = {n: level for n, level in cell.items() if n not in ("batch", "concurrency")}
            groups.setdefault(cell_key(place), []).append(cell)
    return [_Sweep(study, dict(place), cells) for place, cells in groups.items()]


def _is_measured(study: Study, cell: Cell) -> bool:
    """Imported values may be anything."""
    found = [study.values(cell, metric) for metric in (_RATE, _MEAN, _LONGEST)]
    clients = study.plan.whole(cell).get("concurrency")
    return (
        isinstance(clients, int)
        and clients > 0
        and all(each and each.keys() == found[0].keys() for each in found)
        and all(1e-12 < value < 1e12 for each in found for value in each.values())
    )


def _blocks_of(sweep: _Sweep) -> Iterator[Block]:
    yield Heading(sweep.title, "".join(wording.vm_caveats([sweep.study])))
    yield Charts(
        [_plot(sweep, "Latency", sweep.latency), _plot(sweep, "Longest SMI", sweep.longest)]
    )
    yield _measured(sweep)
    yield from _model(sweep)


def _plot(sweep: _Sweep, against: str, seconds: Callable[[Cell], Estimate]) -> Plot:
    study = sweep.study
    limits = study.plan.factor("batch").levels
    series = []
    for limit in limits:
        if cells := sorted((c for c in sweep.cells if c["batch"] == limit), key=sweep.clients):
            points = [study.value(cell, _RATE) for cell in cells]
            places = [math.log2(1000 * seconds(cell).median) for cell in cells]
            series.append(Series(f"limit {limit}", style_of(limit, limits), points, places=places))
    places = [place for each in series for place in each.places]
    powers = range(math.floor(min(places)), math.ceil(max(places)) + 1)
    ticks = [f"{2.0**power:g}" for power in powers]
    rate, ends = study.plan.metric(_RATE), ends_of(p for each in series for p in each.points)
    return Plot(
        sweep.name(against.lower()),
        sweep.title,
        wording.source([study]),
        Axis(f"{against} (ms)", ticks, list(powers), continuous=True),
        Scale.fitting(rate.label, rate.unit, ends),
        series,
        host=study.host,
        notes=["Each line is one limit on a batch, and has a point for each number of clients."],
    )


def _row_start(sweep: _Sweep, cell: Cell) -> list[Entry]:
    names = Entry(str(cell["batch"])), Entry(str(sweep.clients(cell)))
    return [*names, value_entry(sweep.study, cell, _MEAN)]


def _measured(sweep: _Sweep) -> Table:
    study = sweep.study
    rows = [
        [
            *_row_start(sweep, cell),
            value_entry(study, cell, _RATE),
            estimate_entry(sweep.latency(cell), "s"),
            estimate_entry(sweep.longest(cell), "s"),
        ]
        for cell in sweep.cells
    ]
    headings = ["Limit", "Clients", "Mean batch", "Connections a second", "Latency", "Longest SMI"]
    source = wording.source([study])
    return Table(f"Measured: {sweep.title}", headings, rows, True, source, sweep.name("measured"))


def _published_seconds(operation: str, machine: str) -> float:
    table = publication("sutherland-2023").tables["V"]
    figures = zip(table.columns, table.rows[operation], strict=True)
    return next(v for column, v in figures if v and (column.name, column.unit) == (machine, "s"))


def _gain(work: float, smi: float, batch: float) -> float:
    return (work + smi) / (work + smi / batch)


def _model(sweep: _Sweep) -> Iterator[Block]:
    smi = _published_seconds("empty-smi", "X200")
    signature = _published_seconds("sign-inprocess", "T60")
    cited = (
        f"Sutherland, Coull and Ferguson (2023) timed an empty SMI at {wording.amount(smi, 's')} "
        f"on an X200, and a signature at {wording.amount(signature, 's')} on a T60."
    )
    columns: dict[str, tuple[str, Callable[[float, float], float]]] = {
        "Model: SMI time for a handshake": ("s", lambda _, batch: smi / batch),
        "Model: gain in signing": ("1", lambda _, batch: _gain(signature, smi, batch)),
    }
    said = (
        f"A model, not a measurement. {cited} If a batch shares one such SMI and saves nothing "
        "else, the gain over signing one at a time is (work + SMI) \N{DIVISION SIGN} (work + SMI "
        "\N{DIVISION SIGN} mean batch). For signing, the work is that signature."
    )
    if sweep.study.emulated:  # a real machine's rate has paid for its SMIs already
        columns["Model: gain in handshakes"] = ("1", lambda rate, n: _gain(1 / rate, smi, n))
        said += " For handshakes, it is this host's time for one, with its own SMI taken as free."
    yield Paragraph(said, warning=True)
    rows = [
        [
            *_row_start(sweep, cell),
            *(_modelled(sweep.derived(cell, formula), unit) for unit, formula in columns.values()),
        ]
        for cell in sweep.cells
    ]
    yield Table(
        f"Model, with the paper's SMI: {sweep.title}",
        ["Limit", "Clients", "Mean batch", *columns],
        rows,
        numeric=True,
        source=f"A model, not a measurement. {cited} Batches: {wording.source([sweep.study])}",
        name=sweep.name("model"),
    )


def _modelled(value: Estimate, unit: str) -> Entry:
    entry = estimate_entry(value, unit)
    return replace(entry, text=entry.text + wording.TIMES) if unit == "1" else entry
