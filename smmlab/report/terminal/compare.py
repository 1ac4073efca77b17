"""A comparison, for the terminal and as JSON."""

from collections.abc import Sequence

from rich.console import RenderableType

from smmlab.report.analysis.comparison import Match, Pair
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.verdicts import Judgement, judge
from smmlab.report.comparison_blocks import comparison_blocks
from smmlab.report.terminal.blocks import blocks_text
from smmlab.results.records import Cell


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
    return blocks_text(comparison_blocks(pairs))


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
