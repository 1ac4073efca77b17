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
    """One host's, from one build of each variant. Only valid samples give `values`."""

    setup: Setup | None = None  # with the default, on which every run begins
    values: dict[CellKey, dict[str, ByRepetition]] = field(default_factory=dict)
    valid: Counter[CellKey] = field(default_factory=Counter)
    lost: dict[tuple[CellKey, int], tuple[Loss, str]] = field(default_factory=dict)
    retried: Counter[str] = field(default_factory=Counter)  # by reason
    flags: dict[CellKey, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    signers: dict[Level, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    conditions: Counter[Conditions] = field(default_factory=Counter)
    load_conditions: Counter[Conditions] = field(default_factory=Counter)
    profiles: dict[CellKey, Profile] = field(default_factory=dict)
    variant_setups: dict[str, Setup] = field(default_factory=dict)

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

    def join(self, other: "Readings") -> None:
        """With another variant's, whose valid samples are of other cells."""
        self.values |= other.values
        self.lost |= other.lost
        self.flags |= other.flags
        self.profiles |= other.profiles
        self.valid += other.valid
        self.retried += other.retried
        self.conditions += other.conditions
        self.load_conditions += other.load_conditions
        for level, signers in other.signers.items():
            self.signers[level] |= signers

    def set_aside(self, other: "Readings") -> None:
        measured = [(cell, n) for cell, each in other.values.items() for n in _repetitions(each)]
        own = {cell: _repetitions(metrics) for cell, metrics in self.values.items()}
        for cell, repetition in [*measured, *other.lost]:
            if repetition not in own.get(cell, ()):
                self.lost.setdefault((cell, repetition), ("set aside", _OTHER_BUILD))


def read_by_host(folder: RunFolder, run: Run) -> dict[str, Readings]:
    """Builds are never pooled. If a variant's changed, the last one with valid samples counts."""
    found: dict[str, dict[str | None, dict[object, Readings]]] = {host: {} for host in run.hosts}
    of_setup = {}
    for name, setup in run.setups.items():
        builds = found.setdefault(setup.host, {}).setdefault(setup.variant, {})
        of_setup[name] = builds.setdefault(tuple(setup.build.values()), Readings(setup))
    for sample in folder.read_samples(run=run):
        of_setup[sample.setup].add(sample, run.plan)
    by_host = {}
    for host, variants in found.items():
        chosen = [_of_one_build(list(builds.values())) for builds in variants.values()]
        by_host[host], *others = chosen or [Readings()]
        for other in others:
            by_host[host].join(other)
        for each in chosen:
            if each.setup and each.setup.variant:
                by_host[host].variant_setups[each.setup.variant] = each.setup
    return by_host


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
