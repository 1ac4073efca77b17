"""The report's first screen, in 80 columns."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.table import Table
from rich.text import Text

from smmlab.core.places import Lab
from smmlab.core.text import printable
from smmlab.report.analysis.answers import HostAnswer, host_answers
from smmlab.report.analysis.protection import vantages
from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import Entry
from smmlab.report.cost_table import NOT_SEARCHED, cost_table
from smmlab.report.text import wording
from smmlab.report.text.answer_wording import answer_caveats, answer_sentences, reader
from smmlab.report.text.problems import alarms
from smmlab.results.damage import collected_damage
from smmlab.results.labels import counted

_WIDTH = 80
_BAR_WIDTH = 18
_MOST_WARNINGS = 5
_MOST_SENTENCES = 3
_STYLES = {"good": "green", "fair": "yellow", "bad": "bold red", "none": ""}


def answers_text(lab: Lab) -> RenderableType:
    with collected_damage():  # building the report has told of it
        return Constrain(Group(*_parts(Selection(lab))), _WIDTH)


def _parts(results: Selection) -> Iterator[RenderableType]:
    answers = host_answers(results)
    if warnings := list(alarms(results, answers)):
        yield Text()
        yield from _first(warnings, _MOST_WARNINGS, "more warning", "red")
    if not answers:
        return
    yield Text()
    yield from _chart(answers[0])
    if caveats := list(answer_caveats(answers)):
        yield _text(" ".join(caveats), "dim")
    for sentence in _first(answer_sentences(answers), _MOST_SENTENCES, "more finding", "bold"):
        yield from (Text(), sentence)
    yield Text()


def _first(entries: Sequence[Entry], most: int, noun: str, style: str) -> Iterator[Text]:
    yield from (_text(entry.text, style) for entry in entries[:most])
    if len(entries) > most:
        yield Text(f"The report has {counted(len(entries) - most, noun)}.")


def _chart(answer: HostAnswer) -> Iterator[RenderableType]:
    """Of one host, as no more fit."""
    shown = cost_table([answer])
    if shown is None:
        return
    title = f"{answer.label}: {shown.columns[1].notes[0]}" if answer.cost else answer.label
    yield _text(title, "bold")
    readers = vantages([answer.audit.found]) if answer.audit else []
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("mode", overflow="fold")
    if answer.cost:
        table.add_column("cost", no_wrap=True)
    if readers:
        table.add_column("who could read its key")
    for mode, *entries in shown.rows:
        cells = [_cost(entries.pop(0))] if answer.cost else []
        cells += [_readers(readers, entries)] if readers else []
        table.add_row(_text(mode.text), *cells)
    yield table
    if any(entry.text == NOT_SEARCHED for row in shown.rows for entry in row):
        yield Text(f"? {NOT_SEARCHED}", "dim")


def _cost(entry: Entry) -> Text:
    if entry.bar is None:
        return _text(entry.text, "dim")
    length = max(1, round(_BAR_WIDTH * entry.bar.median))
    bar = "#" * length if length <= _BAR_WIDTH else "#" * (_BAR_WIDTH - 1) + ">"
    ratio = entry.text.replace(wording.TIMES, "x")
    remark = f" {entry.bar.remark}".rstrip()
    return Text.assemble((f"{bar:<{_BAR_WIDTH}}", entry.bar.colour), f" {ratio}", (remark, "dim"))


def _readers(vantages_seen: Sequence[str], entries: Sequence[Entry]) -> Text:
    """Those who could, and any doubt about the others."""
    names = []
    for vantage, entry in zip(vantages_seen, entries, strict=True):
        name = reader(vantage).short
        if entry.tone != "good":
            said = {"fair": name, "bad": f"{name} ({entry.text})", "none": f"{name}?"}
            names.append(_text(said[entry.tone], _STYLES[entry.tone]))
    return Text(", ").join(names) if names else Text("none of them", "green")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
