"""A table as CSV, Markdown and LaTeX. Whatever it says stays text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from smmlab.analysis.statistics import Estimate
from smmlab.report.blocks import Entry, Table
from smmlab.results.scans import printable
from smmlab.results.table import spelled

_LATEX = {
    **{char: rf"\{char}" for char in "#$%&_{}"},
    # These would be read as part of the line break before them, or join up into another glyph.
    **{char: f"{{{char}}}" for char in "[]*"},
    "-": "-{}",
    "`": r"\textasciigrave{}",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{DEGREE SIGN}": r"$^\circ$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
}


def table_files(table: Table) -> dict[str, bytes]:
    """By file type."""
    forms = {"csv": _csv(table), "md": _markdown(table), "tex": _latex(table)}
    return {kind: text.encode() for kind, text in forms.items()}


def _csv(table: Table) -> str:
    """Numbers are unrounded, each in a column of its own."""
    columns: list[tuple[str, Sequence[object]]] = []
    for at, heading in enumerate(table.columns):
        columns += _csv_columns(_in_one_line(heading), [row[at] for row in table.rows])
    if table.source:
        columns.append(("source", [table.source] * len(table.rows)))
    stream = io.StringIO()
    lines = zip(*([name, *values] for name, values in columns), strict=True)
    csv.writer(stream, lineterminator="\n").writerows(map(spelled, line) for line in lines)
    return stream.getvalue()


def _csv_columns(name: str, entries: Sequence[Entry]) -> Iterator[tuple[str, Sequence[object]]]:
    values = [entry.value for entry in entries]
    if all(value is None for value in values):
        yield name, [_in_one_line(entry) for entry in entries]
        return
    yield name, [v.median if isinstance(v, Estimate) else "" if v is None else v for v in values]
    if any(isinstance(value, Estimate) for value in values):
        for part, field in (("low", "low"), ("high", "high"), ("n", "count")):
            yield f"{name}: {part}", [getattr(value, field, "") for value in values]
    yield f"{name}: unit", [entry.unit for entry in entries]
    notes = [_remarks(entry) for entry in entries]
    if any(notes):
        yield f"{name}: note", notes


def _remarks(entry: Entry) -> str:
    """What its numbers do not already say. An estimate's first note is its spread."""
    if isinstance(entry.value, Estimate):
        return "; ".join([*["range, not an interval"] * entry.value.is_range, *entry.notes[1:]])
    return _in_one_line(entry) if entry.value is None or entry.muted else ""


def _in_one_line(entry: Entry) -> str:
    notes = "; ".join(filter(None, entry.notes))
    return f"{entry.text} ({notes})" if notes else entry.text


def _markdown(table: Table) -> str:
    def line(entries: Sequence[Entry]) -> str:
        return "| " + " | ".join(_for_markdown(_in_one_line(each)) for each in entries) + " |"

    rule = "|---" + ("|--:" if table.numeric else "|---") * (len(table.columns) - 1) + "|"
    grid = "\n".join([line(table.columns), rule, *map(line, table.rows)])
    caption = f"**{_for_markdown(table.caption)}**" if table.caption else ""
    return "\n\n".join(filter(None, (caption, grid, _for_markdown(table.source)))) + "\n"


def _for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _plain(text))


def _latex(table: Table) -> str:
    """Needs no package."""
    count = len(table.columns)
    width = rf"p{{\dimexpr\linewidth/{count}-2\tabcolsep\relax}}"

    def cell(entry: Entry, at: int) -> str:
        notes = [rf"{{\scriptsize {_for_latex(note)}}}" for note in entry.notes if note]
        lines = [_for_latex(entry.text), *notes]
        if not notes or not table.numeric:
            return " ".join(lines)
        side = "r" if at else "l"
        return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"

    def row(entries: Sequence[Entry]) -> str:
        return " & ".join(cell(entry, at) for at, entry in enumerate(entries)) + r" \\"

    caption = " ".join(filter(None, (table.caption and f"{table.caption}.", table.source)))
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize",
            *([rf"\caption{{{_for_latex(caption)}}}"] if caption else []),
            rf"\begin{{tabular}}{{{'l' + 'r' * (count - 1) if table.numeric else width * count}}}",
            r"\hline",
            row(table.columns),
            r"\hline",
            *map(row, table.rows),
            r"\hline",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _for_latex(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in _plain(text))
    return re.sub(r"-\{\}(?!-)", "-", escaped)


def _plain(text: str) -> str:
    return printable(" ".join(text.split()))
