"""Each study by itself: its main metric, the ratios to its baseline, and its other metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import (
    About,
    Block,
    Bullets,
    Charts,
    Entry,
    Fold,
    Heading,
    Paragraph,
    Table,
)
from smmlab.report.figures.captions import count_notes, marked_name
from smmlab.report.figures.palette import style_of
from smmlab.report.grid import Panel, contender_series, metric_scale, panels
from smmlab.report.plot import Axis, Origin, Plot, Scale, Series, ends_of
from smmlab.report.table_entries import cell_table, contender_entry, ratio_entry, value_entry
from smmlab.report.text import wording
from smmlab.report.text.study_wording import result_sentence, study_caveats, wall_sentence
from smmlab.results.labels import cell_label, counted, plain_level
from smmlab.results.records import Cell, Level

POSITION = 40
TITLE = "Experiments"
_MOST_TOLD, _MOST_DRAWN, _MOST_TABULATED = 3, 12, 48
# Many contenders' lines hide each other. At a few levels, each can have a row of its own.
_MOST_ROW_GROUPS, _MOST_CLOSE_LINES = 4, 3


def blocks(results: Selection) -> Iterator[Block]:
    shown = [(study, found) for study in results.studies if (found := panels(study))]
    if shown:
        yield Paragraph(
            "Points are medians, and bars are their 95% intervals from order statistics. Under six "
            "repetitions there is no such interval: the bar is dotted and shows the range. For a "
            "ratio, each sample is divided by the baseline's from the same repetition, so that "
            "drift cancels. The ratios' intervals are widened for their number, so that at most "
            "one report in twenty shows any difference by chance."
        )
    yield from (About(study.host, list(_study(study, found))) for study, found in shown)


def _study(study: Study, found: Sequence[Panel]) -> Iterator[Block]:
    details = (study.plan.description, study.platform, wording.run_name(study))
    yield Heading(study.title, " \N{MIDDLE DOT} ".join(filter(None, details)))
    said = [say(panel) for panel in found[:_MOST_TOLD] for say in (result_sentence, wall_sentence)]
    yield Bullets([*filter(None, said), *study_caveats(study)])
    scales = {relative: _scale(study, relative) for relative in (False, True)}
    yield Charts(
        [
            _plot(panel, scale, relative)
            for panel in found[:_MOST_DRAWN]
            for relative, scale in scales.items()
            if any(
                _read(study, panel.cell(row, column), relative)
                for row in _rows(panel, relative)
                for column in panel.columns
            )
        ]
    )
    if len(found) > _MOST_DRAWN:
        yield Paragraph(f"{counted(len(found) - _MOST_DRAWN, 'more panel')} not drawn.")
    tables: list[Block] = [
        _table(panel, scale.label, relative)
        for panel in found[:_MOST_TABULATED]
        for relative, scale in scales.items()
        if _rows(panel, relative)
    ]
    if len(found) > _MOST_TABULATED:
        left = counted(len(found) - _MOST_TABULATED, "more panel")
        tables.append(Paragraph(f"{left} left out: 'smmlab export' has them."))
    yield Fold("The figures", tables)
    if others := [name for name in study.metric_names if name != study.plan.main_metric]:
        yield Fold(f"{counted(len(others), 'other metric')}", list(_other_metrics(study, others)))


def _read(study: Study, cell: Cell, relative: bool) -> Estimate | None:
    return study.ratio(cell) if relative else study.value(cell)


def _rows(panel: Panel, relative: bool) -> list[Level]:
    return [row for row in panel.rows if not relative or row != panel.baseline]


def _scale(study: Study, relative: bool) -> Scale:
    """All of a study's panels share it."""
    ends = ends_of(_read(study, cell, relative) for cell in study.plan.cells)
    return metric_scale(study, ends, relative)


def _name(panel: Panel, relative: bool) -> str:
    name = f"{panel.study.plan.experiment} {panel.study.host} {panel.label}"
    return f"{name} ratio" if relative else name


def _plot(panel: Panel, scale: Scale, relative: bool) -> Plot:
    """With no other levels to set them against, the contenders themselves are the axis."""
    study, rows = panel.study, _rows(panel, relative)
    across = panel.across if len(panel.columns) > 1 else None
    held = panel.fixed if across else {**panel.columns[0], **panel.fixed}

    def contender(row: Level) -> Series:
        cells: list[Cell | None] = [panel.cell(row, column) for column in panel.columns]
        if not across:
            cells = [cells[0] if each == row else None for each in rows]
        points = [_read(study, cell, relative) if cell else None for cell in cells]
        origins = [Origin(study.run.id, study.host, cell) if cell else None for cell in cells]
        return replace(contender_series(study, firsts[row], panel.rows, points), origins=origins)

    firsts = {row: panel.cell(row, panel.columns[0]) for row in rows}
    series = list(map(contender, rows))
    if across:
        axis = Axis.of_levels(across.name, [column[across.name] for column in panel.columns])
        if len(axis.ticks) <= _MOST_ROW_GROUPS and len(panel.rows) > _MOST_CLOSE_LINES:
            axis = Axis.of_names(axis.label, axis.ticks)
    else:
        names = [marked_name(plain_level(panel.compared, row), study, firsts[row]) for row in rows]
        axis = Axis.of_names(wording.heading(panel.compared), names)
    baseline = panel.row_label(panel.baseline), style_of(panel.baseline, panel.rows)
    return Plot(
        _name(panel, relative),
        ", ".join(filter(None, (study.title, cell_label(held)))),
        wording.source([study]),
        axis,
        scale,
        series,
        reference=baseline if relative else None,
        legend=across is not None,
        joint=relative,
        meaning=wording.UNPAIRED_POINTS if relative and not study.plan.paired else "",
        notes=[*count_notes([study]), *wording.cautions(study)],
    )


def _table(panel: Panel, label: str, relative: bool) -> Table:
    study = panel.study

    def entry(cell: Cell) -> Entry:
        return ratio_entry(study, cell) if relative else value_entry(study, cell)

    rows = [
        [
            contender_entry(panel.compared, row, panel.rows),
            *(entry(panel.cell(row, column)) for column in panel.columns),
        ]
        for row in _rows(panel, relative)
    ]
    headings = [
        wording.heading(panel.compared),
        *(cell_label(c) or "Median" for c in panel.columns),
    ]
    source = wording.source([study])
    return Table(f"{label}: {panel.title}", headings, rows, True, source, _name(panel, relative))


def _other_metrics(study: Study, names: Sequence[str]) -> Iterator[Block]:
    def entries(cell: Cell) -> list[Entry]:
        return [value_entry(study, cell, name) for name in names]

    plan = study.plan
    cells = [cell for key, cell in study.cells.items() if study.readings.valid[key]]
    labels = [
        plan.metric(name).label + ("" if name in plan.metrics else f" ({name.rpartition('_')[2]})")
        for name in names
    ]
    file_name = f"{plan.experiment} {study.host} other metrics"
    return cell_table(study, cells, entries, labels, "Medians of the other metrics", file_name)
