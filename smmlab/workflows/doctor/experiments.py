"""Telling a fault within an experiment's file from one in the file that names it."""

from smmlab.core.errors import LabError
from smmlab.core.yaml_document import DocumentError
from smmlab.workflows.doctor.finding import Finding
from smmlab.workflows.nightly.settings import FILE_NAME


def experiment_fault(error: LabError) -> Finding | None:
    if isinstance(error, DocumentError) and error.path.is_file() and error.path.name != FILE_NAME:
        return Finding("experiment", "fault", str(error), f"edit {error.path}")
    return None
