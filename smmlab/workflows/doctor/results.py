"""Stored results that are damaged, and settings that would stop their report."""

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.report.figures.settings import FILE_NAME, load_format
from smmlab.report.folder import ReportFolder
from smmlab.results.find_damage import find_damage
from smmlab.results.raw_output import damaged_archives
from smmlab.workflows.doctor.finding import Finding


def findings(lab: Lab) -> list[Finding]:
    return [*_stored(lab), *_figure_format(lab)]


def _figure_format(lab: Lab) -> list[Finding]:
    try:
        load_format(lab)
    except UsageError as error:
        return [Finding("results", "fault", str(error), f"edit {lab.root / FILE_NAME}")]
    return []


def _stored(lab: Lab) -> list[Finding]:
    if not lab.results.is_dir():
        return []
    damage = [*find_damage(lab), *damaged_archives(lab)]
    found = [Finding("results", "fault", each.within(lab), each.fix) for each in damage]
    try:
        ReportFolder(lab.results / "report", shared=True)
    except UsageError:
        detail = "results/report/files.json is damaged"
        found.append(Finding("results", "note", detail, "run `smmlab report` to write it anew"))
    return found or [Finding("results", "ok", "no stored file is damaged")]
