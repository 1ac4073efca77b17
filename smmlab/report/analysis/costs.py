"""What each mode costs on a host, from the study that says it best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from smmlab.core.modes import all_modes
from smmlab.report.analysis.host_comparison import (
    BROWSERS_GROUP,
    COUNTED_EXPERIMENT,
    USUAL_EXPERIMENT,
    HostComparison,
    host_comparisons,
)
from smmlab.report.analysis.statistics import FEWEST_FOR_INTERVAL, Estimate, has_ratio
from smmlab.report.analysis.study import UNWALLED, Study
from smmlab.results.instruction_counts import INSTRUCTIONS
from smmlab.results.records import Cell, Level


@dataclass(frozen=True)
class Cost:
    """A study's modes, with every other factor at one `place`."""

    study: Study
    place: Cell

    @property
    def modes(self) -> list[Level]:
        return self.study.plan.factor("mode").levels

    @property
    def baseline(self) -> Level:
        return self.study.plan.baseline.level

    @property
    def is_rate(self) -> bool:
        metric = self.study.metric
        return metric.unit.endswith("/s") and metric.better != "lower"

    @cached_property
    def subject(self) -> Level:
        """The measured mode that best isolates its key, or else the last."""
        others = [mode for mode in self.modes if mode != self.baseline]
        measured = [mode for mode in others if self.study.values(self.cell(mode))]
        walled = [mode for mode in walled_modes() if mode in measured]
        if self.study.plan.counted:  # a count leaves out the TPM's work, so those come last
            walled.sort(key=lambda mode: all_modes()[mode].key_holder == "tpm")
        return walled[0] if walled else (measured or others)[-1]

    @property
    def wall(self) -> Estimate | None:
        """What the subject's wall alone costs, if that was measured."""
        if self.subject in walled_modes() and shares_signer(self.study, str(self.subject)):
            return self.ratio(self.subject, UNWALLED)
        return None

    def cell(self, mode: Level) -> Cell:
        return {"mode": mode, **self.place}

    def ratio(self, mode: Level, reference: Level | None = None) -> Estimate | None:
        """A rate's is turned into that of the time, so that more is dearer, as for a count."""
        found = self.study.ratio(self.cell(mode), reference)
        if found is None or not self.is_rate:
            return found
        if not has_ratio(1, found.low):
            return None
        return Estimate(1 / found.median, 1 / found.high, 1 / found.low, found.count)


def walled_modes() -> list[str]:
    """The firmware's, which is what the lab is about, and then the most isolated first."""
    modes = [mode for mode in all_modes().values() if mode.key_holder != "server"]
    modes.sort(key=lambda mode: (mode.key_holder != "firmware", len(mode.exposed_to)))
    return [mode.name for mode in modes]


def shares_signer(study: Study, mode: str) -> bool:
    """Whether its samples name the source and word size that those with no wall do."""
    signers = study.readings.signers
    is_known = all_modes()[mode].uses_enclave and bool(signers.get(mode))
    return is_known and signers[mode] == signers.get(UNWALLED)


def costs(studies: Sequence[Study]) -> list[Cost]:
    """One for each host, or several where runs of one experiment are shown side by side."""
    candidates = [
        _cost(comparison, study)
        for comparison in host_comparisons(studies)
        if comparison.compared == "mode"
        for study in comparison.studies
        if len(study.plan.factor("mode").levels) > 1 and not study.run.variants
    ]
    best: dict[str, Cost] = {}
    for cost in sorted(candidates, key=_worth, reverse=True):
        best.setdefault(cost.study.host, cost)
    return [
        cost
        for cost in candidates
        if cost.study.plan.experiment == best[cost.study.host].study.plan.experiment
    ]


def _cost(comparison: HostComparison, study: Study) -> Cost:
    """At the place that its peers share, unless it lacks that or has the browsers' group."""
    alone = HostComparison([study])
    shared, own = Cost(study, comparison.headline_place), Cost(study, alone.headline_place)
    is_shared = shared.place in alone.places and _is_as_browsers(shared) >= _is_as_browsers(own)
    return shared if is_shared else own


def _is_as_browsers(cost: Cost) -> bool:
    return cost.study.plan.whole(cost.place).get("group") == BROWSERS_GROUP


def _worth(cost: Cost) -> tuple[int, ...]:
    study, plan = cost.study, cost.study.plan
    # An emulator's clock does not rank code as a CPU would. Any other clock says more than a count.
    suits_host = plan.main_metric == INSTRUCTIONS if study.kind == "emulated" else not plan.counted
    return (
        cost.ratio(cost.subject) is not None,
        suits_host,
        study.repetitions >= FEWEST_FOR_INTERVAL,
        _is_as_browsers(cost) and cost.wall is not None,
        plan.experiment in (USUAL_EXPERIMENT, COUNTED_EXPERIMENT),
        len(cost.modes),
    )
