"""The comparison of variants, for the terminal and as JSON."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.text import Text

from smmlab.core.text import printable
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.variants import Change, build_facts, variant_changes
from smmlab.report.blocks import About, Block, Bullets, Entry, Heading, Paragraph, Table
from smmlab.report.sections import variants as section


def variants_text(results: Selection) -> RenderableType:
    return Group(*_rendered(section.blocks(results)))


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


def _rendered(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        if isinstance(block, About):
            yield from _rendered(block.blocks)
        elif isinstance(block, Heading):
            yield Text(f"\n{printable(block.text)}, {printable(block.detail)}\n", style="bold")
        elif isinstance(block, Paragraph):
            yield Text(printable(block.text), style="red" if block.warning else "dim")
        elif isinstance(block, Bullets):
            yield from (Text(printable(each.text), style="red") for each in block.entries)
        elif isinstance(block, Table):
            yield Text(printable(block.caption))
            yield _table(block)


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for at, heading in enumerate(block.columns):
        is_number = any(row[at].value is not None for row in block.rows)
        table.add_column(_entry(heading), justify="right" if is_number else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_entry, row))
    return table


def _entry(entry: Entry) -> Text:
    notes = "".join(f"\n{printable(note)}" for note in entry.notes)
    style = "bold red" if entry.tone == "bad" else ""
    return Text.assemble((printable(entry.text), style), (notes, "dim"))
