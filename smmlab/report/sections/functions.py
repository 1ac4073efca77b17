"""The costliest functions of each cell whose instructions were counted."""

from collections.abc import Iterator

from smmlab.report.analysis.profile import Profile
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import About, Block, Entry, Fold, Paragraph, Table
from smmlab.report.text import wording
from smmlab.results.instruction_counts import INSTRUCTIONS, UNNAMED
from smmlab.results.labels import cell_label
from smmlab.results.records import Cell

POSITION = 41
TITLE = "Where the instructions go"
_MOST_ROWS = 20


def blocks(results: Selection) -> Iterator[Block]:
    studies = [study for study in results.studies if study.readings.profiles]
    if studies:
        yield Paragraph(
            "Each function's own instructions in user space or SMM, without those of its callees. "
            f"Debian's libraries name only the functions that they export; the rest are {UNNAMED}."
        )
    for study in studies:
        found = study.readings.profiles
        profiles = [(cell, found[key]) for key, cell in study.cells.items() if key in found]
        folds: list[Block] = []
        shown = next((cell for cell, profile in profiles if profile.in_smm), None)
        for cell, profile in profiles:
            tables = list(_tables(study, cell, profile))
            folds.append(Fold(f"{study.title}: {cell_label(cell)}", tables, opened=cell is shown))
        yield About(study.host, folds)


def _tables(study: Study, cell: Cell, profile: Profile) -> Iterator[Table]:
    if in_smm := profile.in_smm:
        yield _table(study, cell, in_smm, " in SMM")
    yield _table(study, cell, profile, "")


def _table(study: Study, cell: Cell, profile: Profile, where: str) -> Table:
    ranked = sorted(profile.functions.items(), key=lambda item: -item[1])[:_MOST_ROWS]
    rest = profile.total - sum(count for _, count in ranked)
    if rest >= 1:
        ranked.append((("", "all others"), rest))
    rows = [
        [
            Entry(function),
            Entry(program),
            Entry(f"{count:,.0f}", value=count, unit="1"),
            Entry(f"{count / profile.total:.1%}", value=count / profile.total, unit="1"),
        ]
        for (program, function), count in ranked
    ]
    return Table(
        f"The costliest functions{where} at {cell_label(cell)}, in one sample of {study.title}",
        ["Function", "Program", study.plan.metrics[INSTRUCTIONS].label, "Share"],
        rows,
        numeric=True,
        source=wording.source([study]),
        name=f"functions{where} {study.plan.experiment} {study.host} {cell_label(cell)}",
    )
