"""Gathering the sections into a report."""

import importlib
import pkgutil
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from types import ModuleType

from smmlab.core.errors import LabError
from smmlab.core.files import locked
from smmlab.core.places import Lab
from smmlab.report import sections
from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import Block
from smmlab.report.figures.settings import FigureFormat, load_format
from smmlab.report.folder import ReportFolder
from smmlab.report.page import write_page
from smmlab.results.damage import report_damage
from smmlab.results.store import resolve_runs


def build_report(
    lab: Lab,
    runs: Sequence[str] = (),
    out: Path | None = None,
    latency_budget: float | None = None,
    form: FigureFormat | None = None,
) -> Path:
    form = form or load_format(lab)
    results = Selection(lab, resolve_runs(lab, runs), latency_budget)
    report_damage(*results.damage)
    newest = results.newest
    if newest is None:
        advice = results.set_aside or "Run `smmlab up` to get some"
        raise LabError(f"there are no results in {lab.results}. {advice}")
    shown = filled_sections(results)
    path = out or lab.results / "report"
    try:
        path.mkdir(parents=True, exist_ok=True)
        with locked(path):
            folder = ReportFolder(path, shared=out is not None)
            write_page(folder, results.labs, newest.astimezone(UTC), shown, form)
            folder.commit()
    except OSError as error:
        raise LabError(f"cannot write {error.filename or path}: {error.strerror}") from error
    return path / "index.html"


def filled_sections(results: Selection) -> list[tuple[str, list[Block]]]:
    """The title and the blocks of each section that has something to show."""
    filled = [(section.TITLE, list(section.blocks(results))) for section in _sections()]
    return [(title, blocks) for title, blocks in filled if blocks]


def _sections() -> list[ModuleType]:
    """Each has a POSITION, a TITLE and `blocks`. One that yields no blocks is left out."""
    names = (module.name for module in pkgutil.iter_modules(sections.__path__))
    found = (importlib.import_module(f"{sections.__name__}.{name}") for name in names)
    return sorted(found, key=lambda section: section.POSITION)
