"""Whose a table's runs are, and what they add to those that the lab holds."""

from smmlab.experiment.importer.csv_columns import factor_columns, remark_columns
from smmlab.experiment.importer.csv_rows import Table
from smmlab.experiment.importer.csv_runs import RunKey, read_table_runs
from smmlab.experiment.importer.infer_plan import tool_factors
from smmlab.experiment.importer.input_file import InputFile
from smmlab.experiment.importer.reading import share_a_sample
from smmlab.experiment.importer.run_builder import ClashError, RunBuilder
from smmlab.experiment.importer.staging import Staging
from smmlab.results.lab_id import is_from_lab, lab_name
from smmlab.results.outgoing.withheld import STAND_IN
from smmlab.results.records import Imported
from smmlab.results.run_data import RunData


def import_table(staging: Staging, table: Table, chosen_lab: str | None) -> None:
    builders = read_table_runs(table)
    if remarks := remark_columns(builders.values()):
        builders = read_table_runs(table, remarks)
        named = ", ".join(sorted(remarks))
        staging.note(f"The columns that describe single rows were left out: {named}.")
    senders = sorted({key.lab for key in builders if key.lab and not key.passed_on})
    if chosen_lab and len(senders) > 1:
        cause = f"--lab names one lab, but the table holds {' and '.join(senders[:2])}"
        raise table.source.error(cause)
    if not builders:
        staging.note(f"{table.source.name} has a header and no rows.")
    factors = factor_columns(staging, builders.values())
    for builder in builders.values():
        builder.descriptive = builder.names() - factors
    for key in list(builders):
        chosen = None if key.passed_on else chosen_lab
        _import_run(staging, table.source, key, builders.pop(key), chosen)


def _import_run(
    staging: Staging, source: InputFile, key: RunKey, builder: RunBuilder, chosen: str | None
) -> None:
    ours = lab_name(staging.lab.name)
    name = chosen or lab_name(key.lab)
    owner = None if name in ("", ours) else name
    doubtful = name == ours and not chosen  # a colleague's lab may have the same name
    alike = staging.labelled(builder.label, builder.experiment)
    same_owner = [each for each in alike if each.owner == owner and not doubtful]
    related = (e for e in alike if e.measured or is_from_lab(staging.lab, e, key.lab))
    same_samples = (each for each in related if share_a_sample(builder.readings, each.samples()))
    held = same_owner[0] if same_owner else next(same_samples, None)
    if held:
        _extend(staging, source, held, builder)
        return
    if doubtful and key.passed_on:
        owner = f"{name}-other"
    elif doubtful and staging.had_own_results:
        raise source.error(
            f"the run {builder.label} is not here, and {name} may be this lab or another of that "
            f"name. Give --lab NAME for a colleague's table, or --lab '{name}' for this lab's own",
            builder.readings[0].line,
        )
    elif doubtful:
        staging.note(
            f"The rows of {name} were taken as this lab's own, as it has that name and had no "
            "results. If they are a colleague's, delete these runs and import with --lab NAME."
        )
    builder.owner = owner
    builder.imported = Imported(
        source="csv", label=builder.label, foreign=owner is not None, lab_name=key.lab or None
    )
    builder.stage(staging)
    for column in sorted(builder.names() - tool_factors()):
        staging.note(f"The column {column} was read as a factor, so its levels are kept apart.")
    for column in sorted(builder.descriptive):
        staging.note(f"The column {column} has one value for each run, so it describes the run.")


def _extend(staging: Staging, source: InputFile, held: RunData, builder: RunBuilder) -> None:
    advice = "If it is another run, change its label, or give --lab NAME"
    withheld = any(STAND_IN.search(str(level)) for cell in builder.cells() for _, level in cell)
    merged = RunBuilder.extending(held, as_exported=withheld)
    merged.adopt_constants(builder)
    builder.adopt_constants(merged)
    merged.descriptive |= builder.descriptive
    grown = False
    for reading in builder.readings:
        for metric in reading.metrics:
            if merged.units.setdefault(metric, builder.units[metric]) != builder.units[metric]:
                cause = f"run {held.name} has {metric} in {merged.units[metric]!r}"
                raise source.error(f"{cause}. {advice}", reading.line)
        try:
            grown |= merged.add(reading, resaved=True)
        except ClashError as clash:
            cause = f"run {held.name} already has {clash}, and this differs from it"
            raise source.error(f"{cause}. {advice}", reading.line) from clash
        if grown and held.measured:
            cause = f"run {held.name} lacks this, and a table cannot add to a measured run"
            raise source.error(f"{cause}. {advice}", reading.line)
    if grown:
        merged.stage(staging)
