"""A plot's files: its pictures, which are drawn only if they have changed, and its caption."""

import hashlib
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from smmlab.report.figures.captions import caption
from smmlab.report.figures.settings import FigureFormat
from smmlab.report.folder import ReportFolder
from smmlab.report.latex.text import latex_figure
from smmlab.report.plot import Plot

_PICTURES = ("svg", "pdf", "png")
_DRAWING_MODULES = ("draw", "style", "text", "value_axis", "../plot", "../text/wording")


def add_figure(folder: ReportFolder, plot: Plot, form: FigureFormat) -> tuple[str, bytes]:
    """Returns the files' path without a suffix, and the SVG."""
    stem = folder.claim("figures", plot.name)
    recipe = hashlib.sha256(_drawing_code() + repr((plot, form)).encode()).hexdigest()
    pictures = folder.add_unless_there(stem, _PICTURES, recipe, partial(_draw, plot, form))
    said = caption(plot)
    texts = {"txt": f"{said}\n", "tex": latex_figure(Path(stem).name, said, form.width)}
    folder.add(stem, {kind: text.encode() for kind, text in texts.items()})
    return stem, pictures["svg"]


def _draw(plot: Plot, form: FigureFormat) -> dict[str, bytes]:
    from smmlab.report.figures.draw import draw  # matplotlib is slow to load, and often not needed

    return draw(plot, form)


@cache
def _drawing_code() -> bytes:
    sources = ((Path(__file__).parent / f"{name}.py").read_bytes() for name in _DRAWING_MODULES)
    return hashlib.sha256(b"".join(sources) + version("matplotlib").encode()).digest()
