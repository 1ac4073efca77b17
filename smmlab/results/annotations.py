"""Giving runs a label or a note, and setting them aside. The measurements are never rewritten."""

import re
from collections.abc import Sequence

from smmlab.core.errors import UsageError
from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.results.damage import collected_damage
from smmlab.results.labels import counted
from smmlab.results.records import Annotation
from smmlab.results.store import (
    ANNOTATION,
    LATEST,
    RunFolder,
    read_annotations,
    read_record,
    read_runs,
    result_folders,
    set_aside_runs,
    time_in_name,
)

_LABEL = re.compile(r"\w[\w.+-]{0,59}")
_LONGEST_NOTE = 2000


def annotate(lab: Lab, names: Sequence[str], **changes: str | bool) -> list[str]:
    """Changes these fields of each run's Annotation, or of none. Returns the runs' ids."""
    if len(str(changes.get("note"))) > _LONGEST_NOTE:
        raise UsageError(f"a note may have up to {_LONGEST_NOTE:,} characters")
    folders = result_folders(lab, names) if names else []
    # An import takes this lock too, as it replaces folders and brings labels.
    with locked(lab.results):
        if label := changes.get("label"):
            _check_label(lab, str(label), folders)
        paths = [folder.path / ANNOTATION for folder in folders]
        held = [read_record(path, Annotation) if path.exists() else Annotation() for path in paths]
        for path, annotation in zip(paths, held, strict=True):
            write_atomically(path, annotation.model_copy(update=changes).file_text())
    return [folder.path.name for folder in folders]


def _check_label(lab: Lab, label: str, folders: Sequence[RunFolder]) -> None:
    if not _LABEL.fullmatch(label):
        raise UsageError(
            "a label has up to 60 letters, digits and _.+-, and starts with none of .+-. "
            "Put other text in a note"
        )
    runs = read_runs(lab, with_set_aside=True)
    chosen = {folder.path.name for folder in folders}
    labels = [(folder.path.name, run.label) for folder, run in runs]
    labels += [(name, each.label) for name, each in read_annotations(lab).items()]
    taken = {
        **{held: f"the run {name}" for name, held in labels if name not in chosen},
        **{folder.path.name: "a run" for folder, _ in runs},
        **{setup.platform: "a platform" for _, run in runs for setup in run.setups.values()},
        **{host: "a host" for _, run in runs for host in run.hosts},
        LATEST: "the newest run",
    }
    if label in taken:
        raise UsageError(f"{label} already names {taken[label]}. Choose another label")
    if time_in_name(label):
        raise UsageError(f"{label} looks like a run's id. Choose another label")


def run_names(lab: Lab) -> set[str]:
    """All that `resolve_runs` takes."""
    with collected_damage():
        given = {each.label for each in read_annotations(lab).values() if each.label}
        imported = {run.label for _, run in read_runs(lab, with_set_aside=True)}
    ids = {folder.path.name for folder in result_folders(lab)}
    return ids and {LATEST, *ids, *given, *imported}


def set_aside_remark(lab: Lab) -> str:
    """Empty if no run is set aside."""
    count = len(set_aside_runs(lab))
    verb = "is" if count == 1 else "are"
    return f"{counted(count, 'run')} {verb} set aside, and left out unless named." if count else ""
