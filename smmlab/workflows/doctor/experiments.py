"""Telling a fault within an experiment's file from one in the file that names it."""

from smmlab.doctor.finding import Finding
from smmlab.errors import LabError
from smmlab.experiment.document import DocumentError
from smmlab.nightly.settings import FILE_NAME


def experiment_fault(error: LabError) -> Finding | None:
    if isinstance(error, DocumentError) and error.path.is_file() and error.path.name != FILE_NAME:
        return Finding("experiment", "fault", str(error), f"edit {error.path}")
    return None
