"""Importing files of any kind, all of them or none."""

from collections.abc import Sequence

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.experiment.importer.bundle_import import import_bundle
from smmlab.experiment.importer.bundle_read import is_bundle
from smmlab.experiment.importer.csv_import import import_table
from smmlab.experiment.importer.csv_rows import find_table
from smmlab.experiment.importer.h2load_files import SavedSummary, read_summaries
from smmlab.experiment.importer.h2load_import import Labels, import_summaries
from smmlab.experiment.importer.input_file import MAX_TEXT_BYTES, InputFile, open_input
from smmlab.experiment.importer.other_tools import refuse_other_tools
from smmlab.experiment.importer.staging import Staging, staged
from smmlab.results.export.csv_table import FIXED_COLUMNS
from smmlab.results.lab_id import lab_name
from smmlab.results.labels import counted

_MAX_LISTED = 20


def import_files(
    lab: Lab, names: Sequence[str], labels: Labels, chosen_lab: str | None = None
) -> list[str]:
    """Returns what to tell the user."""
    if chosen_lab is not None and not (chosen_lab and chosen_lab == lab_name(chosen_lab)):
        raise UsageError("--lab takes a name of up to 100 characters, without a /")
    with staged(lab) as staging:
        summaries: list[tuple[InputFile, SavedSummary]] = []
        for name in names:
            with open_input(name) as source:
                found = _import_file(staging, source, chosen_lab)
            if found and not (labels.host and labels.experiment):
                raise source.error("h2load's output needs --host and --experiment to label it")
            summaries += [(source, saved) for saved in found]
        if summaries:
            import_summaries(staging, summaries, labels, chosen_lab)
        elif any(vars(labels).values()):
            staging.note("Tables and bundles label themselves, so only --lab applies to them.")
    changes = list(staging.changes.values()) or ["Nothing new to import."]
    if len(changes) > _MAX_LISTED:
        changes[_MAX_LISTED:] = [f"And {counted(len(changes) - _MAX_LISTED, 'more run')}."]
    return [*changes, *staging.notes]


def _import_file(staging: Staging, source: InputFile, chosen_lab: str | None) -> list[SavedSummary]:
    """h2load's summaries are returned, as those of all the files make one run."""
    if is_bundle(source):
        import_bundle(staging, source, chosen_lab)
        return []
    if table := find_table(source):
        import_table(staging, table, chosen_lab)
        return []
    if source.path.stat().st_size > MAX_TEXT_BYTES:
        limit = f"{MAX_TEXT_BYTES >> 20} MiB"
        raise source.error(
            f"it has no table's header, and h2load's output is limited to {limit}", 1
        )
    refuse_other_tools(source)
    if found := read_summaries(source):
        return found
    raise source.error(
        "this is not a bundle, nor h2load's output with its 'finished in' line, "
        f"nor a table with the header {','.join(FIXED_COLUMNS)}",
        1,
    )
