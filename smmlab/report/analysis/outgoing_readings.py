"""A host's readings, with only the levels and reasons that may leave the lab."""

from collections import Counter
from dataclasses import replace
from functools import cache

from smmlab.report.analysis.readings import Readings
from smmlab.results.outgoing import outgoing_message
from smmlab.results.outgoing.levels import outgoing_cell, outgoing_level
from smmlab.results.records import CellKey, Run, cell_key


def outgoing_readings(run: Run, stored: Readings) -> Readings:
    """`run` is as it is stored."""
    plan = run.plan

    @cache
    def cell(key: CellKey) -> CellKey:
        return cell_key(outgoing_cell(plan, dict(key)))

    def messages(counts: Counter[str]) -> Counter[str]:
        return Counter(outgoing_message(run, text) for text in counts.elements())

    return replace(
        stored,
        values={cell(key): values for key, values in stored.values.items()},
        valid=Counter({cell(key): count for key, count in stored.valid.items()}),
        lost={
            (cell(key), repetition): (loss, outgoing_message(run, reason))
            for (key, repetition), (loss, reason) in stored.lost.items()
        },
        retried=messages(stored.retried),
        flags={cell(key): messages(flags) for key, flags in stored.flags.items()},
        profiles={cell(key): profile for key, profile in stored.profiles.items()},
        signers={
            outgoing_level(plan, plan.baseline.factor, level): signers
            for level, signers in stored.signers.items()
        },
    )
