"""The comparison of variants, for the terminal and as JSON."""

from dataclasses import asdict

from rich.console import RenderableType

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.variants import Change, build_facts, variant_changes
from smmlab.report.sections import variants as section
from smmlab.report.terminal.blocks import blocks_text


def variants_text(results: Selection) -> RenderableType:
    return blocks_text(section.blocks(results))


def variants_json(results: Selection) -> list[dict[str, object]]:
    return [
        {
            "run": study.run.id,
            "host": study.host,
            "machine": study.kind,
            "metric": study.plan.main_metric,
            "unit": study.metric.unit,
            "better": study.metric.better,
            "cells": list(map(_change_json, variant_changes(study))),
            "builds": [
                {
                    "variant": build.variant,
                    "firmware": build.firmware,
                    "handler_bytes": build.handler_bytes,
                    "audit": build.audit and build.audit.model_dump(mode="json"),
                }
                for build in build_facts(study, section.audits_of(results, study))
            ],
        }
        for study in results.studies
    ]


def _change_json(change: Change) -> dict[str, object]:
    def plain(estimate: Estimate | None) -> object:
        return estimate and asdict(estimate)

    return {
        "factors": change.place,
        "variant": change.variant,
        "reference": change.reference,
        "a": plain(change.study.value(change.reference_cell)),
        "b": plain(change.study.value(change.cell)),
        "ratio": plain(change.ratio),
        "outcome": change.outcome,
        "functions": [each._asdict() for each in change.functions],
    }
