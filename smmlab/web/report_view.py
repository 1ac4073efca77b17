"""The report's blocks as part of a page, with each figure and table as a download."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

from flask import Response, abort, request, send_file
from markupsafe import Markup

from smmlab.report.blocks import Block, Table
from smmlab.report.figures.files import PICTURES, add_pictures, caption_files
from smmlab.report.figures.inline_svg import inline_svg
from smmlab.report.figures.settings import FILE_NAME, FigureFormat, load_format
from smmlab.report.folder import ReportFolder
from smmlab.report.page import environment
from smmlab.report.plot import Origin, Plot
from smmlab.report.table_files import table_files
from smmlab.web.background import Answer
from smmlab.web.site import Site

Sections = Sequence[tuple[str, Sequence[Block]]]
_UNDRAWN = Markup('<p class="undrawn">Drawing the chart&hellip;</p>')


@dataclass
class View:
    form: FigureFormat
    folder: ReportFolder  # never committed. It lends the charts that the last report drew
    sections: list[tuple[str, Markup]] = field(default_factory=list)
    parts: dict[str, Plot | Table] = field(default_factory=dict)  # by the stem of their files

    def download(self, name: str) -> Response:
        stem, _, kind = name.rpartition(".")
        part, files = self.parts.get(stem), dict[str, bytes]()
        if isinstance(part, Table):
            files = table_files(part, Path(stem).name)
        elif part and kind in PICTURES:
            files |= add_pictures(self.folder, stem, part, self.form, [kind])
        elif part:
            files = caption_files(stem, part, self.form)
        if kind not in files:
            abort(404, "That page has no such figure or table now. Open it again.")
        return send_file(io.BytesIO(files[kind]), as_attachment=True, download_name=Path(name).name)


def views(site: Site, sections: Sections, address: str) -> Iterator[View]:
    """First without the charts, which take a while. `address` is the page that has the files."""
    form = load_format(site.lab)
    for is_drawn in (False, True):
        view = View(form, ReportFolder(site.lab.results / "report", shared=False))
        link = f"{site.prefix}{address}{'&' if '?' in address else '?'}file="
        functions = {
            "chart": partial(_chart, site, view, link, is_drawn),
            "table": partial(_table, view, link),
        }
        macros = environment().get_template("blocks.html.j2").make_module(functions)
        view.sections = [
            (title, _ascii(vars(macros)["each"](blocks))) for title, blocks in sections
        ]
        yield view


def download(answer: Answer[View]) -> Response:
    """The file that the request names."""
    if answer.value is None:
        abort(404, answer.error)
    return answer.value.download(request.args["file"])


def format_version(site: Site) -> object:
    """It changes with the lab's settings for figures."""
    path = site.lab.root / FILE_NAME
    return path.exists() and path.stat().st_mtime_ns


def run_address(run: str) -> str:
    return f"/runs/{quote(run, safe='')}"


def _ascii(html: str) -> Markup:
    """With one other character, Python takes ten times as long to copy and encode a page."""
    return Markup(html.encode("ascii", "xmlcharrefreplace").decode())


def _chart(site: Site, view: View, link: str, is_drawn: bool, plot: Plot) -> tuple[Markup, str]:
    stem = view.folder.claim("figures", plot.name)
    view.parts[stem] = plot
    if not is_drawn:
        return _UNDRAWN, link + stem
    svg = add_pictures(view.folder, stem, plot, view.form, ["svg"])["svg"]
    return Markup(inline_svg(plot, svg, partial(_point_address, site))), link + stem


def _table(view: View, link: str, table: Table) -> str:
    stem = view.folder.claim("tables", table.name or table.caption)
    view.parts[stem] = table
    return link + stem


def _point_address(site: Site, origin: Origin) -> str:
    samples = f"{site.prefix}{run_address(origin.run)}/samples"
    if origin.number:
        return f"{samples}/{origin.number}"
    levels = {f"at.{name}": level for name, level in origin.cell.items()}
    return f"{samples}?{urlencode({'host': origin.host, **levels})}"
