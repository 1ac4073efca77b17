"""How wide figures are and how they look: from the command line, or a lab's report.yml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.core.yaml_document import Document

FILE_NAME = "report.yml"
# A pt is TeX's, so that what \the\columnwidth prints can be given as it is.
PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27, "bp": 72.0}
_NARROWEST, _WIDEST = 2, 20


@dataclass(frozen=True)
class FigureFormat:
    width: float = 3.3  # inches: within a column of IEEE's, ACM's and USENIX's classes
    style: Mapping[str, Any] = field(default_factory=dict)  # matplotlib's rcParams


class _Settings(BaseModel):
    figure_width: str | None = None
    figure_style: str | None = None


def load_format(lab: Lab, width: str | None = None, style: str | None = None) -> FigureFormat:
    """What the command line gives takes the place of the lab's own setting."""
    found, path = FigureFormat(), lab.root / FILE_NAME
    given = {"figure_width": width, "figure_style": style}
    if path.exists():
        document = Document(path, example="figure_width: 8.5cm", may_be_empty=True)
        for key, text in document.validated(_Settings, document.content):
            if text is not None and given[key] is None:
                try:
                    found = _with(found, key, text, lab.root)
                except ValueError as error:
                    raise document.error((key,), str(error)) from None
    for key, text in given.items():
        if text is not None:
            try:
                found = _with(found, key, text, Path())
            except ValueError as error:
                raise UsageError(f"--{key.replace('_', '-')}: {error}") from None
    return found


def _with(found: FigureFormat, key: str, text: str, folder: Path) -> FigureFormat:
    if key == "figure_width":
        return replace(found, width=_inches(text))
    from smmlab.report.figures.style import read_style  # matplotlib is slow to load

    return replace(found, style=read_style(text, folder))


def _inches(text: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]+)", text.strip().lower())
    if not found or found[2] not in PER_INCH:
        units = ", ".join(PER_INCH)
        raise ValueError(f"{text!r} is not a number with a unit ({units}), such as 8.5cm")
    inches = float(found[1]) / PER_INCH[found[2]]
    if not _NARROWEST <= inches <= _WIDEST:
        least, most = (f"{each * PER_INCH[found[2]]:g}{found[2]}" for each in (_NARROWEST, _WIDEST))
        raise ValueError(f"{text!r} is not between {least} and {most}")
    return inches
