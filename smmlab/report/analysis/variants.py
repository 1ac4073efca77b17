"""How each variant of a study compares with its reference: in cost, by function, and in audit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from smmlab.report.analysis.profile import Profile
from smmlab.report.analysis.statistics import Estimate, verdict
from smmlab.report.analysis.study import Study
from smmlab.results.audits import VariantAudit
from smmlab.results.records import DEFAULT_VARIANT, VARIANT, Cell, cell_key

_MOST_FUNCTIONS = 8
_SMALLEST_SHARE = 2e-4  # of the total. One function differs by less between samples of a build
Outcome = Literal["better", "worse"] | None


class FunctionChange(NamedTuple):
    """A count of None is that of a function which is absent, or too cheap to have been stored."""

    program: str
    name: str
    before: float | None
    after: float | None

    @property
    def change(self) -> float:
        return (self.after or 0) - (self.before or 0)


@dataclass(frozen=True)
class Change:
    """Of one cell, against the same cell with the reference."""

    study: Study
    cell: Cell
    reference: str

    @property
    def variant(self) -> str:
        return str(self.cell[VARIANT])

    @property
    def place(self) -> Cell:
        return {name: level for name, level in self.cell.items() if name != VARIANT}

    @property
    def reference_cell(self) -> Cell:
        return {**self.cell, VARIANT: self.reference}

    @property
    def ratio(self) -> Estimate | None:
        return self.study.ratio_of_cells(self.cell, self.reference_cell)

    @property
    def outcome(self) -> Outcome:
        """None unless the difference is clear."""
        ratio = self.ratio
        if ratio is None or verdict(ratio) not in ("higher", "lower"):
            return None
        return "better" if verdict(ratio) == self.study.metric.better else "worse"

    @property
    def functions(self) -> list[FunctionChange]:
        """Those whose counts changed most, in one sample of each."""
        profiles = self.study.readings.profiles
        before, after = (profiles.get(cell_key(c)) for c in (self.reference_cell, self.cell))
        if not before or not after:
            return []
        changes = sorted(_function_changes(before, after), key=lambda each: -abs(each.change))
        return changes[:_MOST_FUNCTIONS]


class BuildFacts(NamedTuple):
    variant: str
    firmware: str | None  # None if it never ran
    handler_bytes: int | None
    audit: VariantAudit | None


def variant_changes(study: Study) -> list[Change]:
    """The reference is the baseline if that is a variant, and otherwise the default or first."""
    plan = study.plan
    if not study.run.variants or len(plan.variants) < 2:
        return []
    reference = DEFAULT_VARIANT if DEFAULT_VARIANT in plan.variants else plan.variants[0]
    if plan.baseline.factor == VARIANT:
        reference = str(plan.baseline.level)
    return [Change(study, cell, reference) for cell in plan.cells if cell[VARIANT] != reference]


def build_facts(study: Study, audits: Sequence[VariantAudit]) -> Iterator[BuildFacts]:
    """`audits` are those in the study's run."""
    for name in study.plan.variants:
        setup = study.readings.variant_setups.get(name)
        provenance = setup.provenance if setup else {}
        size = None
        match provenance.get("firmware_manifest"):
            case {"inspection": {"handler_bytes": int(found)}}:
                size = found
        firmware = provenance.get("firmware")
        audit = next((a for a in audits if (a.host, a.variant) == (study.host, name)), None)
        yield BuildFacts(name, str(firmware) if firmware else None, size, audit)


def _function_changes(before: Profile, after: Profile) -> Iterator[FunctionChange]:
    # One that a side lacks may have had as much there as the cheapest that was stored.
    unstored = max(min(side.functions.values(), default=0) for side in (before, after))
    for key in {**before.functions, **after.functions}:
        found = FunctionChange(*key, before.functions.get(key), after.functions.get(key))
        doubt = unstored if None in (found.before, found.after) else 0
        if abs(found.change) > _SMALLEST_SHARE * before.total + doubt:
            yield found
