"""Each variant against its reference. `compare --variants` prints the same blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.variants import BuildFacts, Change, build_facts, variant_changes
from smmlab.report.blocks import About, Block, Bullets, Entry, Heading, Paragraph, Table
from smmlab.report.table_entries import MORE_CELLS, value_entry
from smmlab.report.text import wording
from smmlab.report.text.variant_wording import verdict_of, why_no_ratio
from smmlab.results.audits import VariantAudit
from smmlab.results.labels import cell_label

POSITION = 15
TITLE = "Variants"
_MOST_ROWS, _MOST_PROFILES = 100, 4
_ABSENT = Entry("\N{EM DASH}", muted=True)


def blocks(results: Selection) -> Iterator[Block]:
    for study in results.studies:
        if study.run.variants:
            yield About(study.host, list(_study(study, audits_of(results, study))))


def audits_of(results: Selection, study: Study) -> list[VariantAudit]:
    return [each for run, each in results.inspections(VariantAudit) if run == study.run.id]


def _study(study: Study, audits: Sequence[VariantAudit]) -> Iterator[Block]:
    changes, builds = variant_changes(study), list(build_facts(study, audits))
    yield Heading(study.title, wording.run_name(study))
    if changes:
        yield _ratio_table(study, changes[:_MOST_ROWS])
    if len(changes) > _MOST_ROWS:
        yield MORE_CELLS
    if lost := [why_no_ratio(change) for change in changes if change.ratio is None]:
        yield Bullets(list(dict.fromkeys(lost)), warning=True)
    changed = [change for change in changes if change.functions]
    changed.sort(key=lambda change: -abs(change.functions[0].change))
    yield from map(_function_table, changed[:_MOST_PROFILES])
    yield _build_table(study, builds)
    for build in builds:
        for problem in build.audit.problems if build.audit else ():
            yield Paragraph(f"With {build.variant}, {problem}", warning=True)
    for caveat in (*wording.cautions(study), *wording.vm_caveats([study])):
        yield Paragraph(caveat, small=True)


def _ratio_table(study: Study, changes: Sequence[Change]) -> Table:
    reference = changes[0].reference
    rows = []
    for change in changes:
        ratio, shown = change.ratio, _ABSENT
        if ratio:
            factor, spread = wording.ratio_and_spread(ratio, is_count=study.plan.counted)
            shown = Entry(factor + wording.TIMES, [spread], value=ratio, unit="1")
        cells = change.reference_cell, change.cell
        values = (replace(value_entry(study, cell), notes=()) for cell in cells)
        title = Entry(change.variant, [cell_label(change.place)] if change.place else [])
        rows.append([title, *values, shown, Entry(verdict_of(change))])
    return Table(
        f"{study.metric.label}, against {reference}",
        ["Variant", reference, "The variant", "Ratio", "Verdict"],
        rows,
        numeric=True,
        source=wording.source([study]),
        name=f"variants {study.plan.experiment} {study.host}",
    )


def _function_table(change: Change) -> Table:
    study = change.study

    def count(value: float | None, form: str = ",.0f") -> Entry:
        return _ABSENT if value is None else Entry(format(value, form), value=value, unit="1")

    rows = [
        [Entry(f.name), Entry(f.program), count(f.before), count(f.after), count(f.change, "+,.0f")]
        for f in change.functions
    ]
    return Table(
        f"The functions that changed most at {cell_label(change.cell)}",
        ["Function", "Program", change.reference, change.variant, "Change"],
        rows,
        numeric=True,
        source=wording.source([study]),
        name=f"changed functions {study.plan.experiment} {study.host} {cell_label(change.cell)}",
    )


def _build_table(study: Study, builds: Sequence[BuildFacts]) -> Table:
    rows = []
    for build in builds:
        size = build.handler_bytes
        handler = Entry(f"{size:,} B", value=size, unit="B") if size else _ABSENT
        rows.append(
            [Entry(build.variant), Entry(build.firmware or "never ran"), handler, _audit(build)]
        )
    return Table(
        "The builds",
        ["Variant", "Firmware", "SMI handler", "Audit"],
        rows,
        source=wording.source([study]),
        name=f"builds {study.plan.experiment} {study.host}",
    )


def _audit(build: BuildFacts) -> Entry:
    audit = build.audit
    if audit is None or all(each.found is None for each in audit.findings):
        return Entry("not audited", muted=True)
    if any(each.found and each.is_wrong for each in audit.findings):
        return Entry("LEAKED", tone="bad")
    if audit.problems:
        return Entry("failed", tone="bad")
    gaps = [each.vantage for each in audit.findings if each.found is None]
    searched = [each.vantage for each in audit.findings if each.found is not None]
    unseen = [vantage for vantage in dict.fromkeys(gaps) if vantage not in searched]
    notes = [f"not searched from {wording.listed(unseen)}"] if unseen else []
    return Entry("no leak found", notes, tone="good")
