"""A run's samples, boiled down as they are read, so that a long history fits in memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from smmlab.report.analysis.profile import Profile, profile_of
from smmlab.results.instruction_counts import FUNCTIONS
from smmlab.results.percentiles import has_percentile
from smmlab.results.records import CellKey, Conditions, Level, Plan, Run, Sample, Setup, cell_key
from smmlab.results.store import RunFolder

Loss = Literal["invalid", "not available", "set aside"]
ByRepetition = dict[int, float]
_OTHER_BUILD = "taken on another platform, firmware, kernel or build than the rest"
_SMI_PERCENTILES = {"smi_time_p90": 90, "smi_time_p99": 99, "stall_p99": 99}


@dataclass
class Readings:
    """One host's, from one build. Only valid samples give `values`."""

    setup: Setup | None = None
    values: dict[CellKey, dict[str, ByRepetition]] = field(default_factory=dict)
    valid: Counter[CellKey] = field(default_factory=Counter)
    lost: dict[tuple[CellKey, int], tuple[Loss, str]] = field(default_factory=dict)
    retried: Counter[str] = field(default_factory=Counter)  # by reason
    flags: dict[CellKey, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    signers: dict[Level, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    conditions: Counter[Conditions] = field(default_factory=Counter)
    load_conditions: Counter[Conditions] = field(default_factory=Counter)
    profiles: dict[CellKey, Profile] = field(default_factory=dict)

    def add(self, sample: Sample, plan: Plan) -> None:
        cell = cell_key(sample.factors)
        if replaced := self.lost.pop((cell, sample.repetition), None):
            self.retried[replaced[1]] += 1
        if sample.conditions:
            self.conditions[sample.conditions] += 1
        if sample.load_conditions:
            self.load_conditions[sample.load_conditions] += 1
        if bits := sample.evidence.get("signer_word_bits"):
            source = str(sample.evidence.get("signer_hash") or "")
            self.signers[sample.factors[plan.baseline.factor]].add((source, str(bits)))
        if sample.status != "valid":
            loss: Loss = "invalid" if sample.status == "invalid" else "not available"
            # An imported table may list a retry before the attempt that it replaced.
            if any(sample.repetition in each for each in self.values.get(cell, {}).values()):
                self.retried[sample.reason or ""] += 1
            else:
                self.lost[cell, sample.repetition] = loss, sample.reason or ""
            return
        self.valid[cell] += 1
        if sample.flags:
            self.flags[cell].update(sample.flags)
        if FUNCTIONS in sample.evidence and (profile := profile_of(sample)):
            self.profiles.setdefault(cell, profile)
        metrics = self.values.setdefault(cell, {})
        for name, value in _sound_metrics(sample, plan).items():
            metrics.setdefault(name, {})[sample.repetition] = value

    def set_aside(self, other: "Readings") -> None:
        measured = [(cell, n) for cell, each in other.values.items() for n in _repetitions(each)]
        own = {cell: _repetitions(metrics) for cell, metrics in self.values.items()}
        for cell, repetition in [*measured, *other.lost]:
            if repetition not in own.get(cell, ()):
                self.lost.setdefault((cell, repetition), ("set aside", _OTHER_BUILD))


def read_by_host(folder: RunFolder, run: Run) -> dict[str, Readings]:
    """Builds are never pooled. If a host's changed, the last one with valid samples counts."""
    builds = {name: tuple(setup.build.values()) for name, setup in run.setups.items()}
    found: dict[str, dict[tuple[str, ...], Readings]] = {host: {} for host in run.hosts}
    for name, setup in run.setups.items():
        found.setdefault(setup.host, {}).setdefault(builds[name], Readings(setup))
    for sample in folder.read_samples(run=run):
        found[sample.host][builds[sample.setup]].add(sample, run.plan)
    return {host: _of_one_build(list(by_build.values())) for host, by_build in found.items()}


def _sound_metrics(sample: Sample, plan: Plan) -> dict[str, float]:
    """A stored interference sample may hold a percentile of too few SMIs."""
    raised = sample.evidence.get("raised") if plan.tool == "interference" else None
    if not isinstance(raised, int):
        return sample.metrics
    unsound = [name for name, at in _SMI_PERCENTILES.items() if not has_percentile(raised, at)]
    return {name: value for name, value in sample.metrics.items() if name not in unsound}


def _of_one_build(oldest_first: list[Readings]) -> Readings:
    chosen = max(reversed(oldest_first), key=lambda each: bool(each.valid), default=Readings())
    for other in oldest_first:
        if other is not chosen:
            chosen.set_aside(other)
    return chosen


def _repetitions(metrics: dict[str, ByRepetition]) -> set[int]:
    return set().union(*metrics.values())
