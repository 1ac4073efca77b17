"""A review of the history, as `check --json` prints it, and a night's main figures."""

from datetime import UTC, datetime

from smmlab.report.history.alarms import Alarm, Review
from smmlab.report.history.night_figures import HostFigures
from smmlab.report.history.regressions import Regression
from smmlab.report.history.series import Series


def review_json(review: Review) -> dict[str, object]:
    return {
        "regressions": [_regression(a, each) for a in review.alarms for each in a.regressions],
        "accepted": [_regression(a, each) for a in review.accepted for each in a.regressions],
        "silent": [
            {"host": each.host, "run": each.run, "cells": each.cells or None, "reason": each.reason}
            for each in review.silences
        ],
        "no_night_since": review.no_night_since and _time(review.no_night_since),
        "misdated": list(review.misdated),
        "not_judged": [
            _series(each) | {"nights": len(each.points), "stale": each.is_stale}
            for each in review.unjudged
        ],
    }


def figures_json(found: HostFigures) -> list[dict[str, object]]:
    cost, study = found.cost, found.cost.study
    shared = {
        "host": study.host,
        "machine": study.kind,
        "experiment": study.plan.experiment,
        "metric": study.plan.main_metric,
        "factors": dict(cost.cell(cost.subject)),
    }
    return [
        {
            **shared,
            "against": each.reference,
            "value": each.value.median,
            "low": each.value.low,
            "high": each.value.high,
            "change": each.movement and round(each.movement.change, 6),
            "judgement": each.movement and each.movement.judgement,
            "earlier_run": each.movement and each.movement.earlier.run.id,
        }
        for each in found.figures
    ]


def _time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _series(series: Series) -> dict[str, object]:
    return {
        "host": series.host,
        "experiment": series.plan.experiment,
        "metric": series.plan.main_metric,
        "factors": series.factors,
        "emulated": series.emulated,
        "machine": series.kind,
        "by_hand": series.by_hand,
    }


def _regression(alarm: Alarm, found: Regression) -> dict[str, object]:
    return _series(found.series) | {
        "since": _time(found.first.time),
        "change": round(found.change, 6),
        "provisional": found.provisional,
        "run": found.first.run.id,
        "only_in_ratio": found.series.relative,
        "ratio_change": found.ratio_change and round(found.ratio_change, 6),
        "alarm": alarm.id,
        "changed": [*found.shown_changes, *found.other_changes],
    }
