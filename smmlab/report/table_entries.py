"""Estimates, contenders, cells and hosts as the entries of a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from smmlab.report.analysis.host_comparison import HostComparison
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Block, Entry, Paragraph, Table
from smmlab.report.figures.palette import mode_of, style_of
from smmlab.report.text import wording
from smmlab.results.labels import cell_label, plain_level
from smmlab.results.records import Cell, Level

WITHOUT_THE_TPM = "plus the TPM's own work"
MORE_CELLS = Paragraph("More cells were measured: 'smmlab export' has them all.")
_MOST_CELLS = 500


def contender_entry(factor: str, level: Level, among: Sequence[Level]) -> Entry:
    colour = style_of(level, among).colour
    return Entry(plain_level(factor, level), colour=colour, mode=mode_of(factor, level))


def cell_entries(cell: Cell, factor: str, among: Sequence[Level]) -> list[Entry]:
    """Its contender, and then its other levels if it has any."""
    place = {name: level for name, level in cell.items() if name != factor}
    contender = contender_entry(factor, cell[factor], among)
    return [contender, Entry(cell_label(place))] if place else [contender]


def cell_table(
    study: Study,
    cells: Sequence[Cell],
    entries: Callable[[Cell], list[Entry]],
    headings: Sequence[str],
    caption: str,
    name: str,
) -> Iterator[Block]:
    """A row for each cell. `headings` are those of its `entries`."""
    compared = study.plan.factor(study.plan.baseline.factor)
    at = ["At"] if len(study.plan.factors) > 1 else []
    headings = [wording.heading(compared.name), *at, *headings]
    shown = cells[:_MOST_CELLS]
    rows = [cell_entries(cell, compared.name, compared.levels) + entries(cell) for cell in shown]
    yield Table(f"{caption}: {study.title}", headings, rows, True, wording.source([study]), name)
    if len(cells) > _MOST_CELLS:
        yield MORE_CELLS


def host_entry(comparison: HostComparison, study: Study) -> Entry:
    notes = (study.platform, cell_label(comparison.differing_levels(study)))
    return Entry(study.host_label, list(filter(None, notes)), host=study.host)


def unlike_warnings(comparison: HostComparison) -> list[Paragraph]:
    held = [
        (study.host_label, cell_label(comparison.differing_levels(study)))
        for study in comparison.studies
    ]
    said = "; ".join(f"{host} with {levels}" for host, levels in held if levels)
    if not said:
        return []
    return [Paragraph(f"These hosts were not measured alike: {said}.", warning=True)]


def amount_entry(value: float, unit: str, label: str = "") -> Entry:
    return Entry(wording.amount(value, unit, label), value=value, unit=unit)


def estimate_entry(value: Estimate, unit: str, label: str = "") -> Entry:
    spell = partial(wording.amount, unit=unit, label=label)
    return Entry(spell(value.median), [wording.spread(value, spell)], value=value, unit=unit)


def value_entry(study: Study, cell: Cell, metric: str | None = None) -> Entry:
    value = study.value(cell, metric)
    if value is None:
        absent = "not measured" if study.values(cell) else wording.absence(study, cell)
        return Entry(absent, muted=True)
    shown = study.plan.metric(metric or study.plan.main_metric)
    entry = estimate_entry(value, shown.unit, shown.label)
    return entry if metric else replace(entry, notes=[*entry.notes, *_remarks(study, cell)])


def ratio_entry(study: Study, cell: Cell, reference: Level | None = None) -> Entry:
    return entry_of_ratio(study, cell, study.ratio(cell, reference))


def entry_of_ratio(study: Study, cell: Cell, ratio: Estimate | None) -> Entry:
    if ratio is None:
        return Entry(wording.absence(study, cell), muted=True)
    doubt = wording.doubt(ratio)
    factor, spread = wording.ratio_and_spread(ratio, is_count=study.plan.counted)
    notes = [spread, *([doubt] if doubt else []), *_remarks(study, cell)]
    muted = wording.says_nothing(ratio)
    return Entry(factor + wording.TIMES, notes, muted=muted, value=ratio, unit="1")


def _remarks(study: Study, cell: Cell) -> list[str]:
    flags = study.flags(cell)
    return [WITHOUT_THE_TPM, *flags] if wording.omits_the_tpm(study, cell) else flags
