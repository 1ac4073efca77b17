"""Each experiment's hosts side by side, with what else differs between them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smmlab.report.analysis.comparison import facts_of
from smmlab.report.analysis.differences import KEY_FACTS, NOT_RECORDED, known_changes
from smmlab.report.analysis.host_comparison import Lineup, lineups
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Block, Charts, Entry, Fold, Heading, Paragraph, Table
from smmlab.report.entries import (
    contender_entry,
    host_entry,
    ratio_entry,
    unlike_warnings,
    value_entry,
)
from smmlab.report.figures.captions import count_notes, marked_name
from smmlab.report.figures.palette import look_of, mode_of
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.text import wording
from smmlab.results.labels import baseline_label, cell_label, level_label
from smmlab.results.records import Cell

POSITION = 20
TITLE = "Platforms"
_HOSTS_A_CHART = 8
_MOST_PLACES = 48
_LONGEST_FACT = 90


def blocks(results: Selection) -> Iterator[Block]:
    several = [each for each in lineups(results.studies) if len(each.studies) > 1]
    if several:
        yield Paragraph(
            "Hosts are never pooled, and they differ in more than their CPU: read what else does "
            "before crediting a platform. Each bar and verdict is about one run on one host, so "
            "bars that lie apart do not show that two hosts differ. 'smmlab compare A B' judges "
            "that, and allows for the noise between runs."
        )
    for lineup in several:
        yield Heading(lineup.plan.experiment, lineup.plan.description)
        yield from unlike_warnings(lineup)
        yield Charts([plot for part in _parts(lineup.studies) for plot in _plots(lineup, part)])
        yield from _differences(lineup)
        yield Fold("Every cell, host by host", list(_tables(lineup)))


def _parts(studies: Sequence[Study]) -> list[Sequence[Study]]:
    return [studies[at : at + _HOSTS_A_CHART] for at in range(0, len(studies), _HOSTS_A_CHART)]


def _plots(lineup: Lineup, studies: Sequence[Study]) -> Iterator[Plot]:
    plan, metric, place = lineup.plan, studies[0].metric, lineup.nearest
    baseline = baseline_label(plan), look_of(plan.baseline.level, lineup.contenders)
    paired = all(study.plan.paired for study in studies)
    for relative in (False, True):
        series = [
            Series(
                marked_name(
                    level_label(lineup.compared, level), studies[0], lineup.cell(level, place)
                ),
                look_of(level, lineup.contenders),
                [(s.ratio if relative else s.value)(lineup.cell(level, place)) for s in studies],
                mode=mode_of(lineup.compared, level),
            )
            for level in lineup.contenders
            if not relative or level != plan.baseline.level
        ]
        if ends := ends_of(point for each in series for point in each.points):
            yield Plot(
                name=f"platforms {plan.experiment}" + (" ratio" if relative else ""),
                title=", ".join(filter(None, (plan.experiment, cell_label(place)))),
                source=wording.source(studies),
                axis=replace(
                    Axis.of_names("Host", [study.host_label for study in studies]),
                    hosts=[study.host for study in studies],
                ),
                scale=Scale.fitting(wording.ratio_label(metric, baseline[0]), "", [*ends, 1])
                if relative
                else Scale.fitting(metric.label, metric.unit, ends),
                series=series,
                reference=baseline if relative else None,
                joint=relative,
                meaning=wording.UNPAIRED_POINTS if relative and not paired else "",
                notes=[*count_notes(studies), *(each.text for each in unlike_warnings(lineup))],
            )


def _tables(lineup: Lineup) -> Iterator[Block]:
    plan, places = lineup.plan, lineup.places[:_MOST_PLACES]
    at = ["At"] if any(places) else []
    headings = [
        *map(Entry, (wording.heading(lineup.compared), *at)),
        *(host_entry(lineup, study) for study in lineup.studies),
    ]

    def start(cell: Cell, place: Cell) -> list[Entry]:
        contender = contender_entry(lineup.compared, cell[lineup.compared], lineup.contenders)
        return [contender, *(Entry(cell_label(place)) for _ in at)]

    cells = [(lineup.cell(level, place), place) for place in places for level in lineup.contenders]
    values = [[*start(c, p), *(value_entry(s, c) for s in lineup.studies)] for c, p in cells]
    ratios = [
        [*start(c, p), *(ratio_entry(s, c) for s in lineup.studies)]
        for c, p in cells
        if c[lineup.compared] != plan.baseline.level
    ]
    source, name = wording.source(lineup.studies), f"platforms {plan.experiment}"
    yield Table(lineup.studies[0].metric.label, headings, values, True, source, name)
    if ratios:
        caption = wording.ratio_label(lineup.studies[0].metric, baseline_label(plan))
        yield Table(caption, headings, ratios, True, source, f"{name} ratio")
    if len(places) < len(lineup.places):
        yield Paragraph("More cells were measured: 'smmlab export' has them all.")


def _differences(lineup: Lineup) -> Iterator[Block]:
    facts = [facts_of(study) for study in lineup.studies]
    names = {change.what for other in facts[1:] for change in known_changes(facts[0], other)}
    names |= {name for name in KEY_FACTS if any(f.get(name) == NOT_RECORDED for f in facts)}
    ordered = [name for name in {n: None for each in facts for n in each} if name in names]
    if not ordered:
        yield Paragraph("Nothing that the lab records differs between these hosts.")
        return
    rows = [[Entry(name), *(_fact(each.get(name)) for each in facts)] for name in ordered]
    table = Table(
        "",
        ["In", *(Entry(study.host_label, host=study.host) for study in lineup.studies)],
        rows,
        source=wording.source(lineup.studies),
        name=f"differences {lineup.plan.experiment}",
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
