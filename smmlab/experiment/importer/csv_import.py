"""Whose a table's runs are, and what they add to those that the lab holds."""

from smmlab.experiment.exchange.csv_columns import factor_columns, remark_columns
from smmlab.experiment.exchange.csv_drafts import Heading, read_drafts
from smmlab.experiment.exchange.csv_rows import Table
from smmlab.experiment.exchange.drafting import draft_of, stage_draft
from smmlab.experiment.exchange.infer_plan import tool_factors
from smmlab.experiment.exchange.labs import goes_by, lab_name
from smmlab.experiment.exchange.run_builder import ClashError, Draft, share_a_sample
from smmlab.experiment.exchange.run_data import Parcel
from smmlab.experiment.exchange.staging import Staging
from smmlab.experiment.exchange.text import Source
from smmlab.results.outgoing.stand_ins import STAND_IN
from smmlab.results.records import Imported


def import_table(staging: Staging, table: Table, chosen_lab: str | None) -> None:
    drafts = read_drafts(table)
    if remarks := remark_columns(drafts.values()):
        drafts = read_drafts(table, remarks)
        named = ", ".join(sorted(remarks))
        staging.note(f"The columns that describe single rows were left out: {named}.")
    senders = sorted({heading.lab for heading in drafts if heading.lab and not heading.passed_on})
    if chosen_lab and len(senders) > 1:
        cause = f"--lab names one lab, but the table holds {' and '.join(senders[:2])}"
        raise table.source.error(cause)
    if not drafts:
        staging.note(f"{table.source.name} has a header and no rows.")
    factors = factor_columns(staging, drafts.values())
    for draft in drafts.values():
        draft.descriptive = {name for cell in draft.cells() for name, _ in cell} - factors
    for heading in list(drafts):
        chosen = None if heading.passed_on else chosen_lab
        _import_run(staging, table.source, heading, drafts.pop(heading), chosen)


def _import_run(
    staging: Staging, source: Source, heading: Heading, draft: Draft, chosen: str | None
) -> None:
    ours = lab_name(staging.lab.name)
    name = chosen or lab_name(heading.lab)
    owner = None if name in ("", ours) else name
    doubtful = name == ours and not chosen
    alike = staging.labelled(draft.label, draft.experiment)
    held = next((each for each in alike if each.owner == owner and not doubtful), None) or next(
        (
            each
            for each in alike
            if (each.measured or goes_by(staging.lab, each, heading.lab))
            and share_a_sample(draft.readings, each.samples())
        ),
        None,
    )
    if held:
        _extend(staging, source, held, draft)
        return
    if doubtful and heading.passed_on:
        owner = f"{name}-other"
    elif doubtful and staging.had_own_results:
        raise source.error(
            f"the run {draft.label} is not here, and {name} may be this lab or another of that "
            f"name. Give --lab NAME for a colleague's table, or --lab '{name}' for this lab's own",
            draft.readings[0].line,
        )
    elif doubtful:
        staging.note(
            f"The rows of {name} were taken as this lab's own, as it has that name and had no "
            "results. If they are a colleague's, delete these runs and import with --lab NAME."
        )
    imported = Imported(
        source="csv", label=draft.label, foreign=owner is not None, lab_name=heading.lab or None
    )
    stage_draft(staging, draft, (owner, imported))
    for column in sorted({name for cell in draft.cells() for name, _ in cell} - tool_factors()):
        staging.note(f"The column {column} was read as a factor, so its levels are kept apart.")
    for column in sorted(draft.descriptive):
        staging.note(f"The column {column} has one value for each run, so it describes the run.")


def _extend(staging: Staging, source: Source, held: Parcel, draft: Draft) -> None:
    advice = "If it is another run, change its label, or give --lab NAME"
    withheld = any(STAND_IN.search(str(level)) for cell in draft.cells() for _, level in cell)
    merged = draft_of(held, as_exported=withheld)
    merged.adopt_constants(draft)
    draft.adopt_constants(merged)
    merged.descriptive |= draft.descriptive
    grown = False
    for reading in draft.readings:
        for metric in reading.metrics:
            if merged.units.setdefault(metric, draft.units[metric]) != draft.units[metric]:
                cause = f"run {held.name} has {metric} in {merged.units[metric]!r}"
                raise source.error(f"{cause}. {advice}", reading.line)
        try:
            grown |= merged.absorb(reading, resaved=True) > 0
        except ClashError as clash:
            cause = f"run {held.name} already has {clash}, and this differs from it"
            raise source.error(f"{cause}. {advice}", reading.line) from clash
        if grown and held.measured:
            cause = f"run {held.name} lacks this, and a table cannot add to a measured run"
            raise source.error(f"{cause}. {advice}", reading.line)
    if grown:
        stage_draft(staging, merged, held)
