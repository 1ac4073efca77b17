"""A plot's files: its pictures, which are drawn only if they have changed, and its caption."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from smmlab.report.figures.captions import caption
from smmlab.report.figures.settings import FigureFormat
from smmlab.report.folder import ReportFolder
from smmlab.report.latex.text import latex_figure
from smmlab.report.plot import Plot

PICTURES = ("svg", "pdf", "png")
_DRAWING_MODULES = ("draw", "style", "text", "value_axis", "../plot", "../text/wording")


def add_figure(folder: ReportFolder, plot: Plot, form: FigureFormat) -> tuple[str, bytes]:
    """Returns the files' path without a suffix, and the SVG."""
    stem = folder.claim("figures", plot.name)
    pictures = add_pictures(folder, stem, plot, form, PICTURES)
    folder.add(stem, caption_files(stem, plot, form))
    return stem, pictures["svg"]


def add_pictures(
    folder: ReportFolder, stem: str, plot: Plot, form: FigureFormat, kinds: Sequence[str]
) -> Mapping[str, bytes]:
    recipe = hashlib.sha256(_drawing_code() + repr((plot, form)).encode()).hexdigest()
    return folder.add_unless_there(stem, kinds, recipe, partial(_draw, plot, form, kinds))


def caption_files(stem: str, plot: Plot, form: FigureFormat) -> dict[str, bytes]:
    said = caption(plot)
    texts = {"txt": f"{said}\n", "tex": latex_figure(Path(stem).name, said, form.width)}
    return {kind: text.encode() for kind, text in texts.items()}


def _draw(plot: Plot, form: FigureFormat, kinds: Sequence[str]) -> dict[str, bytes]:
    from smmlab.report.figures.draw import draw  # matplotlib is slow to load, and often not needed

    return draw(plot, form, kinds)


@cache
def _drawing_code() -> bytes:
    sources = ((Path(__file__).parent / f"{name}.py").read_bytes() for name in _DRAWING_MODULES)
    return hashlib.sha256(b"".join(sources) + version("matplotlib").encode()).digest()
