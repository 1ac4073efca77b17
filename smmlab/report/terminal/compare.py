"""A comparison, for the terminal and as JSON."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from smmlab.core.text import printable
from smmlab.report.analysis.comparison import Match, Pair
from smmlab.report.analysis.differences import KEY_FACTS
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.verdicts import Judgement, judge
from smmlab.report.text import wording
from smmlab.report.text.study_wording import next_run
from smmlab.results.labels import cell_label
from smmlab.results.records import NO_TOOL, Cell

_METHOD = (
    "B/A is a ratio of medians, with an interval that allows for the number of rows. Under six "
    "repetitions it is a range. A difference must exceed the noise that repeated runs have shown, "
    "or show in the ratio to the baseline too."
)


def comparison_json(pairs: Sequence[Pair]) -> list[dict[str, object]]:
    return [
        {
            "a": _side_json(pair.a),
            "b": _side_json(pair.b),
            "metric": pair.metric,
            "unit": pair.a.metric.unit,
            "better": pair.a.metric.better,
            "cells": [_cell_json(pair, *each) for each in zip(pair.matches, judged, strict=True)],
            "differences": [{"what": what, "a": a, "b": b} for what, a, b in pair.differences],
        }
        for pair, judged in zip(pairs, judge(pairs), strict=True)
    ]


def comparison_text(pairs: Sequence[Pair]) -> RenderableType:
    judged, notes = judge(pairs), [_METHOD]
    notes += wording.vm_caveats([side for pair in pairs for side in (pair.a, pair.b)])
    parts = (part for each in zip(pairs, judged, strict=True) for part in _pair(*each))
    advice = (text for each in zip(pairs, judged, strict=True) for text in _next_runs(*each))
    return Group(
        *parts, *(_text(note, "dim") for note in notes), *map(_text, dict.fromkeys(advice))
    )


def _next_runs(pair: Pair, judged: Sequence[Judgement | None]) -> Iterator[str]:
    """More repetitions narrow the noise within a run. Only more runs show that between runs."""
    bases = {
        each.basis
        for each in judged
        if each and (each.basis == "one run each" or wording.says_nothing(each.ratio))
    }
    sides = pair.a, pair.b
    if "repetitions" in bases:
        yield from map(next_run, sides)
    if bases - {"repetitions"}:
        again = wording.listed(list(dict.fromkeys(map(_repeat_command, sides))))
        yield f"Three runs a side show the noise between runs. Repeat them with {again}."


def _repeat_command(study: Study) -> str:
    if study.run.foreign or study.plan.tool == NO_TOOL:
        return "`smmlab import` of further runs"
    return f"`smmlab run --like {study.run.id}`"


def _side_json(study: Study) -> dict[str, object]:
    return {
        "run": study.run.id,
        "experiment": study.plan.experiment,
        "host": study.host,
        "platform": study.platform,
        "emulated": study.emulated,
        "machine": study.kind,
        "baseline": {study.plan.baseline.factor: study.plan.baseline.level},
    }


def _cell_json(pair: Pair, match: Match, judged: Judgement | None) -> dict[str, object]:
    a, b = pair.values(match)
    estimates = {
        "a": a,
        "b": b,
        "ratio": judged.ratio if judged else None,
        "a_to_baseline": _cost(pair, pair.a, match.in_a),
        "b_to_baseline": _cost(pair, pair.b, match.in_b),
    }
    return {
        "factors": dict(match.factors),
        **{name: each and _estimate_json(each) for name, each in estimates.items()},
        "verdict": judged.verdict if judged else None,
        "basis": judged.basis if judged else None,
    }


def _estimate_json(value: Estimate) -> dict[str, object]:
    ends = {"low": value.low, "high": value.high}
    return {"median": value.median, **ends, "count": value.count, "is_range": value.is_range}


def _cost(pair: Pair, study: Study, cell: Cell) -> Estimate | None:
    baseline = study.plan.baseline
    comparable = study.plan.main_metric == pair.metric and cell[baseline.factor] != baseline.level
    return study.ratio(cell) if comparable else None


def _pair(pair: Pair, judged: Sequence[Judgement | None]) -> Iterator[RenderableType]:
    metric = pair.a.metric
    better = f", {metric.better} is better" if metric.better else ""
    experiments = " and ".join(dict.fromkeys(side.plan.experiment for side in (pair.a, pair.b)))
    yield _text(f"{experiments}: {wording.lower_label(metric)}{better}", "bold")
    for letter, study in zip("AB", (pair.a, pair.b), strict=True):
        yield _text(f"  {letter}  {study.host_label}, {study.platform}, run {study.run.id}")
    yield _cells(pair, judged)
    yield from _differences(pair)


def _cells(pair: Pair, judged: Sequence[Judgement | None]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", overflow="fold")
    for heading in ("A", "B", "B/A"):
        table.add_column(heading, justify="right", overflow="fold")
    table.add_column("", overflow="fold")
    first = pair.matches[0].factors
    varied = {n for match in pair.matches for n, v in match.factors.items() if v != first.get(n)}
    constant = cell_label({name: level for name, level in first.items() if name not in varied})
    table.columns[0].header = _text(constant)
    for match, judgement in zip(pair.matches, judged, strict=True):
        label = cell_label({n: level for n, level in match.factors.items() if n in varied})
        sides = zip((pair.a, pair.b), (match.in_a, match.in_b), pair.values(match), strict=True)
        values = [
            _text(wording.amount(value.median, pair.a.metric.unit, pair.a.metric.label))
            if value
            else _text(wording.absence(study, cell), "dim")
            for study, cell, value in sides
        ]
        table.add_row(_text(label), *values, *(_said(pair, judgement) if judgement else ()))
    return table


def _said(pair: Pair, judged: Judgement) -> tuple[Text, Text]:
    ratio, spread = wording.ratio_and_spread(judged.ratio, is_count=pair.a.plan.counted)
    if judged.basis == "one run each":  # no interval could include the noise between runs
        return _text(ratio), _text("one run each cannot tell", "dim")
    doubt = wording.doubt(judged.ratio)
    said = doubt or judged.verdict
    if not doubt and judged.basis == "baseline":
        said += ", against the baseline too"
    return _text(f"{ratio} ({spread})"), _text(said, "dim" if doubt else "bold")


def _differences(pair: Pair) -> Iterator[RenderableType]:
    found = pair.differences
    if found:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading in ("What else differs", "A", "B"):
            table.add_column(heading, overflow="fold")
        for change in found:
            table.add_row(*map(_text, change))
        yield table
    differing = {change.what.partition(" / ")[0] for change in found}
    if same := [name for name in KEY_FACTS if name not in differing]:
        yield _text(f"The same on both: {', '.join(same)}.")
    yield Text()


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
