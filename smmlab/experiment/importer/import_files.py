"""Importing files of any kind, all of them or none."""

from collections.abc import Sequence

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.experiment.exchange.bundle_import import import_bundle
from smmlab.experiment.exchange.bundle_read import is_bundle
from smmlab.experiment.exchange.csv_import import import_table
from smmlab.experiment.exchange.csv_rows import find_table
from smmlab.experiment.exchange.h2load_files import Saved, read_saved
from smmlab.experiment.exchange.h2load_import import Labels, import_saved
from smmlab.experiment.exchange.labs import lab_name
from smmlab.experiment.exchange.other_tools import refuse_other_tools
from smmlab.experiment.exchange.staging import Change, Staging, staged
from smmlab.experiment.exchange.text import MAX_TEXT_BYTES, Source, opened
from smmlab.results.labels import counted
from smmlab.results.table import FIXED_COLUMNS

_MAX_LISTED = 20


def import_files(
    lab: Lab, names: Sequence[str], labels: Labels, chosen_lab: str | None = None
) -> list[str]:
    """Returns what to tell the user."""
    if chosen_lab is not None and not (chosen_lab and chosen_lab == lab_name(chosen_lab)):
        raise UsageError("--lab takes a name of up to 100 characters, without a /")
    with staged(lab) as staging:
        summaries: list[tuple[Source, Saved]] = []
        for name in names:
            with opened(name) as source:
                found = _import_file(staging, source, chosen_lab)
            if found and not (labels.host and labels.experiment):
                raise source.error("h2load's output needs --host and --experiment to label it")
            summaries += [(source, saved) for saved in found]
        if summaries:
            import_saved(staging, summaries, labels, chosen_lab)
        elif any(vars(labels).values()):
            staging.note("Tables and bundles label themselves, so only --lab applies to them.")
    changes = list(map(_described, staging.changes.values())) or ["Nothing new to import."]
    if len(changes) > _MAX_LISTED:
        changes[_MAX_LISTED:] = [f"And {counted(len(changes) - _MAX_LISTED, 'more run')}."]
    return [*changes, *staging.notes]


def _import_file(staging: Staging, source: Source, chosen_lab: str | None) -> list[Saved]:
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
    if found := read_saved(source):
        return found
    raise source.error(
        "this is not a bundle, nor h2load's output with its 'finished in' line, "
        f"nor a table with the header {','.join(FIXED_COLUMNS)}",
        1,
    )


def _described(change: Change) -> str:
    parcel = change.parcel
    parts = []
    if parcel.run:
        hosts = ", ".join(parcel.run.hosts[:5]) + ", ..." * (len(parcel.run.hosts) > 5)
        invalid = f" ({change.invalid} not valid)" * bool(change.invalid)
        parts.append(f"{counted(change.samples, 'sample')}{invalid} of {hosts}")
    for noun in ("scan", "audit", "attestation"):
        if count := sum(f"{noun}s" == each.FOLDER for each in parcel.inspections):
            parts.append(counted(count, noun))
    label = f" ({parcel.label})" * (parcel.label != parcel.name)
    return f"{'Imported' if change.is_new else 'Updated'} {parcel.name}{label}: {', '.join(parts)}"
