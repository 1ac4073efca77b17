"""Sections as one HTML file that needs no network, with each chart and table as files beside it."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from smmlab.core.modes import all_modes
from smmlab.report.blocks import About, Answer, Block, Bullets, Cards, Charts, Entry, Fold, Table
from smmlab.report.figures.captions import explanation
from smmlab.report.figures.files import add_figure
from smmlab.report.figures.inline_svg import inline_svg
from smmlab.report.figures.settings import FigureFormat
from smmlab.report.folder import ReportFolder
from smmlab.report.plot import Plot
from smmlab.report.table_files import table_files

_HERE = Path(__file__).parent


def write_page(
    folder: ReportFolder,
    lab: str,
    newest: datetime,
    sections: Sequence[tuple[str, list[Block]]],
    form: FigureFormat,
) -> None:
    blocks = [block for _, section in sections for block in section]
    tags = list(_tags(blocks))
    modes = {mode for _, mode in tags if mode}
    script = (_HERE / "page.js").read_text()
    page = (
        environment()
        .get_template("page.html.j2")
        .render(
            lab=lab,
            newest=newest,
            sections=sections,
            filters={
                "host": sorted({host for host, _ in tags if host}, key=lambda h: ("/" in h, h)),
                "mode": [mode for mode in all_modes() if mode in modes]
                + sorted(modes - {*all_modes()}),
            },
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            chart=partial(_chart, folder, form),
            figure_width=form.width,
            table=partial(_table, folder),
        )
    )
    folder.add("index", {"html": page.encode()})


def _chart(folder: ReportFolder, form: FigureFormat, plot: Plot) -> tuple[Markup, str]:
    stem, svg = add_figure(folder, plot, form)
    return Markup(inline_svg(plot, svg)), stem


def _table(folder: ReportFolder, table: Table) -> str:
    stem = folder.claim("tables", table.name or table.caption)
    folder.add(stem, table_files(table, Path(stem).name))
    return stem


def _tags(blocks: Sequence[Block]) -> Iterator[tuple[str | None, str | None]]:
    """The host and mode of everything that can be filtered."""
    for block in blocks:
        entries: list[Entry] = []
        if isinstance(block, About):
            yield block.host, None
        if isinstance(block, About | Fold):
            yield from _tags(block.blocks)
        elif isinstance(block, Answer):
            entries = list(block.sentences)
            yield from _tags([block.table] if block.table else [])
        elif isinstance(block, Cards):
            yield from ((None, card.mode) for card in block.cards)
        elif isinstance(block, Charts):
            yield from ((plot.host, each.mode) for plot in block.charts for each in plot.series)
        elif isinstance(block, Table):
            entries = [entry for row in (block.columns, *block.rows) for entry in row]
        elif isinstance(block, Bullets):
            entries = block.entries
        yield from ((entry.host, entry.mode) for entry in entries)


@cache
def environment() -> jinja2.Environment:
    """For the report's templates."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals["explanation"] = explanation
    made.filters["kind"] = lambda block: type(block).__name__
    made.filters["with_code"] = with_code
    made.filters["with_figures"] = _with_figures
    return made


def with_code(text: str) -> Markup:
    """Escaped, with each of smmlab's commands that stands in backquotes set as code."""
    return Markup(re.sub(r"`(smmlab [^`]*)`", r"<code>\1</code>", str(escape(text))))


def _with_figures(text: Markup) -> Markup:
    """With the few words that answer a question in bold."""
    answers = r"[\d.,]+(%( more| less| fewer)?| times)|could not read|too noisy|LEAKED"
    return Markup(re.sub(answers, r"<strong>\g<0></strong>", str(text)))
