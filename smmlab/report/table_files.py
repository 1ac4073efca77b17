"""A table as CSV, Markdown and LaTeX. Whatever it says stays text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Entry, Table
from smmlab.report.latex.table import latex_table
from smmlab.report.text.wording import one_line
from smmlab.results.export.csv_table import spelled


def table_files(table: Table, name: str) -> dict[str, bytes]:
    """By file type. `name` is that of the files."""
    forms = {"csv": _csv(table), "md": _markdown(table), "tex": latex_table(table, name)}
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
        kind = ["range, not an interval"] if entry.value.is_range else []
        return "; ".join([*kind, *entry.notes[1:]])
    return _in_one_line(entry) if entry.value is None or entry.muted else ""


def _in_one_line(entry: Entry) -> str:
    notes = "; ".join(filter(None, entry.notes))
    return f"{entry.text} ({notes})" if notes else entry.text


def _markdown(table: Table) -> str:
    def line(entries: Sequence[Entry]) -> str:
        return "| " + " | ".join(for_markdown(_in_one_line(each)) for each in entries) + " |"

    rule = "|---" + ("|--:" if table.numeric else "|---") * (len(table.columns) - 1) + "|"
    grid = "\n".join([line(table.columns), rule, *map(line, table.rows)])
    caption = f"**{for_markdown(table.caption)}**" if table.caption else ""
    return "\n\n".join(filter(None, (caption, grid, for_markdown(table.source)))) + "\n"


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", one_line(text))
