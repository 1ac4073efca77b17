"""The samples of a plan that gave no number, and why."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from smmlab.report.analysis.readings import Loss
from smmlab.report.analysis.study import Study
from smmlab.results.records import NO_TOOL, Cell, CellKey

GapKind = Loss | Literal["missing"]


@dataclass(frozen=True)
class Gap:
    kind: GapKind
    reason: str
    cells: list[Cell]
    samples: int


def gaps(study: Study) -> list[Gap]:
    """One for each kind and reason."""
    found: dict[tuple[GapKind, str], Counter[CellKey]] = defaultdict(Counter)
    missing = Counter(dict.fromkeys(study.cells, study.repetitions))
    missing.subtract(study.readings.valid)
    for (cell, _), cause in study.readings.lost.items():
        found[cause][cell] += 1
        missing[cell] -= 1
    if missing := +missing:
        found["missing", "; ".join(study.failures) or _why_missing(study)] = missing
    return [
        Gap(kind, why, [cell for key, cell in study.cells.items() if key in counts], counts.total())
        for (kind, why), counts in sorted(found.items())
    ]


def gap_counts(study: Study) -> Counter[GapKind]:
    counts: Counter[GapKind] = Counter()
    for gap in gaps(study):
        counts[gap.kind] += gap.samples
    return counts


def is_only_unavailable(study: Study) -> bool:
    """Whether the host could take none of it, as with C-states in a VM or counts on a laptop."""
    return not study.valid_count and gap_counts(study).keys() == {"not available"}


def cannot_count(study: Study) -> bool:
    """As on a laptop, or under KVM."""
    return study.plan.counted and is_only_unavailable(study)


def _why_missing(study: Study) -> str:
    if study.plan.tool == NO_TOOL:
        return "the imported file had none"
    return "the run was interrupted, or is still going"
