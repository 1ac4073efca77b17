"""The few lines of results that end a run in the terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.table import Table
from rich.text import Text

from smmlab.core.places import Lab
from smmlab.report.analysis.gaps import cannot_count
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.analysis.study import Study
from smmlab.report.grid import Panel, panels
from smmlab.report.text import wording
from smmlab.report.text.study_wording import noise_advice
from smmlab.results.labels import baseline_label, cell_label, counted
from smmlab.results.records import Cell, Level

_MOST_PANELS = 4
_MARKS = {None: "", wording.TOO_NOISY: "~", wording.TOO_FEW: "?"}


def summary_table(lab: Lab, run_ids: Sequence[str]) -> RenderableType:
    """Fits 80 columns by showing the first, middle and last column."""
    studies = studies_of(lab, run_ids) if run_ids else []
    return Constrain(Group(*(part for study in studies for part in _parts(study))), 80)


def _parts(study: Study) -> Iterator[RenderableType]:
    yield Text.assemble("\n", (study.title, "bold"), (f", run {study.run.id}", "dim"))
    yield Text(f"Samples: {wording.tally(study)}")
    if cannot_count(study):
        yield Text(f"Nothing was counted: {study.why_empty}")
        return
    if not study.valid_count:
        yield Text(f"No valid samples: {study.why_empty}", style="red")
        return
    filled = panels(study)
    yield from map(_table, filled[:_MOST_PANELS])
    if len(filled) > _MOST_PANELS:
        yield Text(f"The report has {counted(len(filled) - _MOST_PANELS, 'more table')}.")
    legend = (
        f"Median {wording.lower_label(study.metric)}, and ratio to {baseline_label(study.plan)}."
    )
    yield Text(legend, style="dim")
    same = f"the same within {wording.bound(wording.SAME_WITHIN)}"
    yield Text(f"= {same}   ~ {wording.TOO_NOISY}   ? {wording.TOO_FEW}", style="dim")
    yield from map(Text, noise_advice(study))
    yield from (Text(caution, style="yellow") for caution in wording.cautions(study))
    yield from (Text(caveat, style="yellow") for caveat in wording.vm_caveats([study]))


def _table(panel: Panel) -> Table:
    count = len(panel.columns)
    columns = [panel.columns[at] for at in sorted({0, count // 2, count - 1})]
    has_headings = bool(panel.label) or any(columns)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_header=has_headings)
    table.add_column(Text(panel.label), max_width=28)
    for column in columns:
        table.add_column(Text(cell_label(column)), justify="right", overflow="fold")
    for row in panel.rows:
        table.add_row(Text(panel.row_label(row)), *(_entry(panel, row, each) for each in columns))
    return table


def _entry(panel: Panel, row: Level, column: Cell) -> Text:
    study, cell = panel.study, panel.cell(row, column)
    value, ratio = study.value(cell), study.ratio(cell)
    if value is None:
        return Text(wording.absence(study, cell), style="dim")
    comparison = "base" if row == panel.baseline else "no ratio"
    if ratio is not None and row != panel.baseline:
        mark = _MARKS.get(wording.doubt(ratio), "=")
        factor, _ = wording.ratio_and_spread(ratio, is_count=study.plan.counted)
        comparison = f"{mark}{factor}x"
    amount = wording.amount(value.median, study.metric.unit, study.metric.label)
    return Text.assemble(amount, (f" {comparison:>8}", "dim"))
