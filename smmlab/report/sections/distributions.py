"""The samples behind the medians."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from smmlab.report.analysis.host_comparison import host_comparisons
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import About, Block, Charts, Entry, Fold
from smmlab.report.figures.captions import count_notes, marked_name
from smmlab.report.figures.palette import mode_of, style_of
from smmlab.report.plot import Axis, Plot, Scale, Series
from smmlab.report.table_entries import amount_entry, cell_table
from smmlab.report.text import wording
from smmlab.results.labels import cell_label, plain_level
from smmlab.results.percentiles import has_percentile
from smmlab.results.records import Cell

POSITION = 50
TITLE = "Distributions"
_MOST_DOTS = 101
_HEADINGS = ("Samples", "Minimum", "First quartile", "Median", "Third quartile", "Maximum")
_PERCENTILES = f"Where there are over {_MOST_DOTS} samples, the dots are their percentiles."


def blocks(results: Selection) -> Iterator[Block]:
    found = [
        (study, each.headline_place)
        for each in host_comparisons(results.studies)
        for study in each.studies
    ]
    if not found:
        return
    yield Charts([plot for study, place in found if (plot := _plot(study, place))])
    yield Fold("Quartiles of every cell", [About(s.host, list(_quartiles(s))) for s, _ in found])


def _plot(study: Study, place: Cell) -> Plot | None:
    compared = study.plan.factor(study.plan.baseline.factor)
    cells = {level: {compared.name: level, **place} for level in compared.levels}
    dots = {level: _dots(study, cell) for level, cell in cells.items() if study.values(cell)}
    if max(map(len, dots.values()), default=0) < 2:
        return None
    series = [
        Series(
            marked_name(plain_level(compared.name, level), study, cells[level]),
            style_of(level, compared.levels),
            [study.value(cells[level]) if each == level else None for each in dots],
            [dots[level] if each == level else [] for each in dots],
            mode_of(compared.name, level),
        )
        for level in dots
    ]
    sampled = any(len(study.values(cell)) > _MOST_DOTS for cell in cells.values())
    notes = [_PERCENTILES] if sampled else []
    return Plot(
        f"distribution {study.plan.experiment} {study.host}",
        ", ".join(filter(None, (study.title, cell_label(place)))),
        wording.source([study]),
        Axis.of_names(wording.heading(compared.name), [each.label for each in series]),
        Scale.fitting(study.metric.label, study.metric.unit, (v for d in dots.values() for v in d)),
        series,
        legend=False,
        host=study.host,
        notes=[*notes, *count_notes([study]), *wording.cautions(study)],
    )


def _dots(study: Study, cell: Cell) -> list[float]:
    values = list(study.values(cell).values())
    return values if len(values) <= _MOST_DOTS else _quantiles(values, _MOST_DOTS)


def _quantiles(values: Sequence[float], count: int) -> list[float]:
    return [float(each) for each in np.quantile(values, np.linspace(0, 1, count))]


def _quartile_entries(study: Study, cell: Cell) -> list[Entry]:
    values, metric = list(study.values(cell).values()), study.metric
    ranks = [amount_entry(each, metric.unit, metric.label) for each in _quantiles(values, 5)]
    if not has_percentile(len(values), 75):
        ranks[1] = ranks[3] = Entry("too few samples", muted=True)
    return [Entry(f"{len(values):,}", value=len(values), unit="1"), *ranks]


def _quartiles(study: Study) -> Iterator[Block]:
    cells = [cell for cell in study.plan.cells if study.values(cell)]
    entries = partial(_quartile_entries, study)
    name = f"distribution {study.plan.experiment} {study.host}"
    return cell_table(study, cells, entries, _HEADINGS, study.metric.label, name)
