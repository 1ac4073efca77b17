"""A table for a two-column article, in 8 points: in a column, across both, or in parts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import get_args

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Table
from smmlab.report.latex.cells import Cell, Footnotes, Form
from smmlab.report.latex.text import breakable

# In points: the narrowest of the common classes, which is article on A4.
_COLUMN, _PAGE = 221, 452
_LAYOUTS = [(_COLUMN, "beside"), (_COLUMN, "under"), *((_PAGE, form) for form in get_args(Form))]
_GAP = 8
_MOST_LINES = 44
_MOST_WAITING = 12  # LaTeX stops when too many floats wait for a page
_LONG_PROSE = 400
_FLOAT = r"""\begin{{{kind}}}[tp]
\centering
\caption{{{caption}}}
\label{{tab:{label}}}
\smallskip\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{half_gap}pt}}
\sbox0{{\begin{{tabular}}{{@{{}}{columns}@{{}}}}
{rows}
\end{{tabular}}}}
\ifdim\wd0>\linewidth \resizebox{{\linewidth}}{{!}}{{\usebox0}}\else\usebox0\fi
\end{{{kind}}}
"""
_RULE = r"\noalign{\vskip2pt}\hline\noalign{\vskip2pt}"


@dataclass(frozen=True)
class _Column:
    cells: Sequence[Cell]  # its heading first
    least: int
    full: int
    to_right: bool


def latex_table(table: Table, name: str) -> str:
    """`name` is that of its files."""
    footnotes = Footnotes(entry for row in table.rows for entry in row)
    forms = {form: _columns(table, footnotes, form) for form in get_args(Form)}
    fitting = ((room, [forms[form]]) for room, form in _LAYOUTS if _fits(forms[form], room))
    room, groups = next(fitting, None) or (_PAGE, _groups(forms["under"], _key_count(table)))
    parts = []
    for group in groups:
        widths = _widths(group, room)
        parts += [(group, widths, rows) for rows in _pages(group, widths)]
    floats = ["% Needs \\usepackage{graphicx}\n"]
    for number, (group, widths, rows) in enumerate(parts, 1):
        floats.append(
            _FLOAT.format(
                kind="table" if room == _COLUMN else "table*",
                caption=breakable(_caption(table, name, number, len(parts))),
                label=name if number == 1 else f"{name}:{number}",
                half_gap=_GAP // 2,
                columns="".join(f"p{{{width}pt}}" for width in widths),
                rows="\n".join(_lines(group, widths, rows, footnotes)),
            )
        )
        if number % _MOST_WAITING == 0:
            floats.append("\\clearpage\n")
    return "".join(floats)


def _caption(table: Table, name: str, part: int, parts: int) -> str:
    title = table.caption or name.replace("-", " ").capitalize()
    if parts > 1:
        title += f" (part {part} of {parts})"
    values = (entry.value for row in table.rows for entry in row)
    kinds = {each.is_range for each in values if isinstance(each, Estimate) and each.count > 1}
    held = "range" if all(kinds) else "95% confidence interval"
    brackets = (
        f"Each median has its {held} in brackets." if kinds and "95%" not in table.source else ""
    )
    if not title.endswith("?"):
        title += "."
    return f"{title} {brackets} {table.source}"


def _columns(table: Table, footnotes: Footnotes, form: Form) -> list[_Column]:
    columns, keys = [], _key_count(table)
    for at, entries in enumerate(zip(table.columns, *table.rows, strict=True)):
        heading, *body = cells = [Cell.of(entry, footnotes, form) for entry in entries]
        needs = [cell.least_width(is_heading=False) for cell in body]
        least = math.ceil(max([heading.least_width(is_heading=True), *needs]))
        full = math.ceil(max(least, *(cell.full_width for cell in cells)))
        columns.append(_Column(cells, least, full, to_right=table.numeric and at >= keys))
    return columns


def _key_count(table: Table) -> int:
    """How many columns say what a row is: those before the first with a number or an absence."""
    columns = list(zip(*table.rows, strict=True))[1:3] if table.numeric else []
    worded = (all(each.value is None and not each.muted for each in c) for c in columns)
    return 1 + len(list(takewhile(bool, worded)))


def _fits(columns: Sequence[_Column], room: int) -> bool:
    if room == _COLUMN and any(column.full > _LONG_PROSE for column in columns):
        return False
    return sum(column.least + _GAP for column in columns) - _GAP <= room


def _groups(columns: Sequence[_Column], keys: int) -> list[list[_Column]]:
    """As few as fit, as even as they can be, and each with the columns that name the rows."""
    first, rest = columns[:keys], columns[keys:]
    groups = [list(columns)]
    for count in range(2, len(rest) + 1):
        size = math.ceil(len(rest) / count)
        groups = [[*first, *rest[at : at + size]] for at in range(0, len(rest), size)]
        if all(_fits(group, _PAGE) for group in groups):
            break
    return groups


def _widths(columns: Sequence[_Column], room: int) -> list[int]:
    """Spare room goes to the columns whose lines break, by how much they lack."""
    spare = max(0, room + _GAP - sum(column.least + _GAP for column in columns))
    share = min(1, spare / max(1, sum(column.full - column.least for column in columns)))
    return [column.least + int(share * (column.full - column.least)) for column in columns]


def _pages(columns: Sequence[_Column], widths: Sequence[int]) -> Iterator[range]:
    """The rows of each part. The headings are row 0."""
    rows = zip(*(column.cells for column in columns), strict=True)
    heights = [max(map(Cell.line_count, row, widths)) for row in rows]
    total = sum(heights[1:])
    even = total / max(1, math.ceil(total / _MOST_LINES))
    start, used = 1, 0
    for at, height in enumerate(heights[1:], 1):
        if used >= even or (used and used + height > _MOST_LINES + 2):
            yield range(start, at)
            start, used = at, 0
        used += height
    yield range(start, len(heights))


def _lines(
    columns: Sequence[_Column], widths: Sequence[int], rows: range, footnotes: Footnotes
) -> Iterator[str]:
    def line(at: int, end: str = "") -> str:
        sides = (r"\raggedleft " if each.to_right else r"\raggedright " for each in columns)
        cells = (side + each.cells[at].latex for side, each in zip(sides, columns, strict=True))
        return " & ".join(cells) + rf" \tabularnewline{end}"

    cells = [
        (column.cells[at], w) for column, w in zip(columns, widths, strict=True) for at in rows
    ]
    is_stacked = any(cell.line_count(width) > 1 for cell, width in cells)
    yield from (_RULE, line(0), _RULE)
    for at in rows:
        yield line(at, r"\noalign{\vskip2pt}" if is_stacked and at != rows[-1] else "")
    yield _RULE
    if notes := footnotes.explaining({mark for cell, _ in cells for mark in cell.marks}):
        width = sum(widths) + _GAP * (len(widths) - 1)
        said = " ".join(notes)
        yield rf"\multicolumn{{{len(columns)}}}{{@{{}}p{{{width}pt}}@{{}}}}{{\raggedright {said}}}"
