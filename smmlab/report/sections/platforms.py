"""Each experiment's hosts side by side, with what else differs between them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from smmlab.report.analysis.comparison import facts_of
from smmlab.report.analysis.differences import KEY_FACTS, NOT_RECORDED, known_changes
from smmlab.report.analysis.host_comparison import HostComparison, host_comparisons
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Block, Charts, Entry, Fold, Heading, Paragraph, Table
from smmlab.report.figures.captions import count_notes
from smmlab.report.figures.palette import style_of
from smmlab.report.grid import contender_series, metric_scale
from smmlab.report.plot import Axis, Plot, ends_of
from smmlab.report.table_entries import (
    MORE_CELLS,
    cell_entries,
    host_entry,
    ratio_entry,
    unlike_warnings,
    value_entry,
)
from smmlab.report.text import wording
from smmlab.results.labels import baseline_label, cell_label

POSITION = 20
TITLE = "Platforms"
_HOSTS_A_CHART = 8
_MOST_PLACES = 48
_LONGEST_FACT = 90


def blocks(results: Selection) -> Iterator[Block]:
    several = [each for each in host_comparisons(results.studies) if len(each.studies) > 1]
    if several:
        yield Paragraph(
            "Hosts are never pooled, and they differ in more than their CPU: read what else does "
            "before crediting a platform. Each bar and verdict is about one run on one host, so "
            "bars that lie apart do not show that two hosts differ. 'smmlab compare A B' judges "
            "that, and allows for the noise between runs."
        )
    for comparison in several:
        yield Heading(comparison.plan.experiment, comparison.plan.description)
        yield from unlike_warnings(comparison)
        yield Charts(
            [plot for part in _parts(comparison.studies) for plot in _plots(comparison, part)]
        )
        yield from _differences(comparison)
        yield Fold("Every cell, host by host", list(_tables(comparison)))


def _parts(studies: Sequence[Study]) -> list[Sequence[Study]]:
    return [studies[at : at + _HOSTS_A_CHART] for at in range(0, len(studies), _HOSTS_A_CHART)]


def _plots(comparison: HostComparison, studies: Sequence[Study]) -> Iterator[Plot]:
    plan, place = comparison.plan, comparison.headline_place
    baseline = baseline_label(plan), style_of(plan.baseline.level, comparison.contenders)
    paired = all(study.plan.paired for study in studies)
    for relative in (False, True):
        series = []
        for level in comparison.contenders:
            if not relative or level != plan.baseline.level:
                cell = comparison.cell(level, place)
                points = [each.ratio(cell) if relative else each.value(cell) for each in studies]
                series.append(contender_series(studies[0], cell, comparison.contenders, points))
        if ends := ends_of(point for each in series for point in each.points):
            yield Plot(
                name=f"platforms {plan.experiment}" + (" ratio" if relative else ""),
                title=", ".join(filter(None, (plan.experiment, cell_label(place)))),
                source=wording.source(studies),
                axis=replace(
                    Axis.of_names("Host", [study.host_label for study in studies]),
                    hosts=[study.host for study in studies],
                ),
                scale=metric_scale(studies[0], ends, relative),
                series=series,
                reference=baseline if relative else None,
                joint=relative,
                meaning=wording.UNPAIRED_POINTS if relative and not paired else "",
                notes=[*count_notes(studies), *(each.text for each in unlike_warnings(comparison))],
            )


def _tables(comparison: HostComparison) -> Iterator[Block]:
    plan, places = comparison.plan, comparison.places[:_MOST_PLACES]
    at = ["At"] if any(places) else []
    headings = [
        *map(Entry, (wording.heading(comparison.compared), *at)),
        *(host_entry(comparison, study) for study in comparison.studies),
    ]
    values, ratios = [], []
    for place, level in product(places, comparison.contenders):
        cell = comparison.cell(level, place)
        start = cell_entries(cell, comparison.compared, comparison.contenders)
        values.append(start + [value_entry(study, cell) for study in comparison.studies])
        if level != plan.baseline.level:
            ratios.append(start + [ratio_entry(study, cell) for study in comparison.studies])
    source, name = wording.source(comparison.studies), f"platforms {plan.experiment}"
    yield Table(comparison.studies[0].metric.label, headings, values, True, source, name)
    if ratios:
        caption = wording.ratio_label(comparison.studies[0].metric, baseline_label(plan))
        yield Table(caption, headings, ratios, True, source, f"{name} ratio")
    if len(places) < len(comparison.places):
        yield MORE_CELLS


def _differences(comparison: HostComparison) -> Iterator[Block]:
    facts = [facts_of(study) for study in comparison.studies]
    names = {change.what for other in facts[1:] for change in known_changes(facts[0], other)}
    names |= {name for name in KEY_FACTS if any(f.get(name) == NOT_RECORDED for f in facts)}
    ordered = [name for name in {n: None for each in facts for n in each} if name in names]
    if not ordered:
        yield Paragraph("Nothing that the lab records differs between these hosts.")
        return
    rows = [[Entry(name), *(_fact(each.get(name)) for each in facts)] for name in ordered]
    table = Table(
        "",
        ["In", *(Entry(study.host_label, host=study.host) for study in comparison.studies)],
        rows,
        source=wording.source(comparison.studies),
        name=f"differences {comparison.plan.experiment}",
    )
    kinds = list(dict.fromkeys(name.partition(" / ")[0] for name in ordered))
    yield Fold(f"What else differs, or is not recorded: {', '.join(kinds)}", [table])


def _fact(text: str | None) -> Entry:
    if text is None or text == NOT_RECORDED:
        return Entry("not recorded", muted=True)
    lines = text.splitlines()
    if len(lines) > 1:
        return Entry(f"{len(lines)} lines", ["see the provenance"], muted=True)
    return Entry(text if len(text) <= _LONGEST_FACT else f"{text[:_LONGEST_FACT]}...")
