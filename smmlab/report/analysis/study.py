"""One host's part of one run: the largest thing that is ever summarised together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from smmlab.core.modes import all_modes
from smmlab.report.analysis.outgoing_readings import outgoing_readings
from smmlab.report.analysis.readings import Readings
from smmlab.report.analysis.statistics import (
    FEWEST_FOR_INTERVAL,
    Estimate,
    between_boots,
    estimate,
    has_ratio,
    joint_estimate,
    unpaired_ratio,
)
from smmlab.results.machine_kind import MachineKind, with_kind
from smmlab.results.outgoing import outgoing_run
from smmlab.results.records import VARIANT, Cell, CellKey, Level, Metric, Plan, Run, Setup, cell_key

# The same signer with no wall around it, so a ratio to it is the cost of a wall.
UNWALLED = "inprocess"
NO_SMIS = "none"


@dataclass(eq=False)
class Study:
    run: Run
    host: str
    readings: Readings
    newer_failures: list[tuple[str, str]] = field(default_factory=list)  # a run's id, and why
    newer_lesser: list[str] = field(default_factory=list)
    has_twin: bool = False  # it is shown with another run of the same experiment and host
    judged_among: int | None = None  # how many comparisons are shown, if not just its own

    def __post_init__(self) -> None:
        """Every report and alarm is made of studies, so they hold only what may leave the lab."""
        self.readings = outgoing_readings(self.run, self.readings)
        self.run = outgoing_run(self.run)

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def metric(self) -> Metric:
        return self.plan.metrics[self.plan.main_metric]

    @property
    def repetitions(self) -> int:
        return self.run.repetitions_on(self.host)

    @property
    def setup(self) -> Setup | None:
        """That in which it began. None if the host never got as far as measuring."""
        return self.readings.setup

    @property
    def platform(self) -> str:
        return self.setup.platform if self.setup else ""

    @property
    def emulated(self) -> bool:
        return self.setup is not None and self.setup.emulated

    @property
    def kind(self) -> MachineKind:
        return self.setup.kind if self.setup else "hardware"

    @property
    def host_label(self) -> str:
        label = with_kind(self.host, self.kind)
        return f"{label} in {self.run.id}" if self.has_twin else label

    @property
    def title(self) -> str:
        return f"{self.plan.experiment} on {self.host_label}"

    @property
    def failures(self) -> list[str]:
        reasons = (failure.reason for failure in self.run.failures if failure.host == self.host)
        return list(dict.fromkeys(reasons))

    @cached_property
    def valid_count(self) -> int:
        return self.readings.valid.total()

    @cached_property
    def cells(self) -> Mapping[CellKey, Cell]:
        return {cell_key(cell): cell for cell in self.plan.cells}

    @cached_property
    def losses(self) -> Mapping[CellKey, Counter[str]]:
        by_cell: dict[CellKey, Counter[str]] = {}
        for (cell, _), (loss, _) in self.readings.lost.items():
            by_cell.setdefault(cell, Counter())[loss] += 1
        return by_cell

    @property
    def finished(self) -> bool:
        taken = self.valid_count + len(self.readings.lost)
        return taken >= len(self.plan.cells) * self.repetitions

    @property
    def why_empty(self) -> str:
        lost = Counter(why for _, why in self.readings.lost.values() if why)
        reasons = [*self.failures, *(why for why, _ in lost.most_common(1))]
        return reasons[0] if reasons else "it was interrupted, or is still running"

    @cached_property
    def metric_names(self) -> list[str]:
        """Those that have a value, in the plan's order."""
        order = {name: at for at, name in enumerate(self.plan.metrics)}
        names = {name for metrics in self.readings.values.values() for name in metrics}
        return sorted(
            names, key=lambda n: (order.get(n, order.get(n.rpartition("_")[0], 0)), len(n), n)
        )

    def values(self, cell: Cell, metric: str | None = None) -> Mapping[int, float]:
        """Of the cell's valid samples, by repetition. The main metric, unless one is named."""
        return self.readings.values.get(cell_key(cell), {}).get(metric or self.plan.main_metric, {})

    def value(self, cell: Cell, metric: str | None = None) -> Estimate | None:
        values = self.values(cell, metric)
        return estimate(values.values()) if values else None

    @cached_property
    def comparisons(self) -> int:
        """How many of its ratios a report may call a difference."""
        baseline = self.plan.baseline
        walls = {name for name, mode in all_modes().items() if mode.uses_enclave}
        count = 0
        for cell in self.plan.cells:
            level = cell[baseline.factor]
            references = {baseline.level, NO_SMIS, *([UNWALLED] if level in walls else [])}
            for reference in references - {level}:
                sides = self.values(cell), self.values({**cell, baseline.factor: reference})
                if min(map(len, sides)) >= FEWEST_FOR_INTERVAL:
                    count += 1
        if self.run.variants and baseline.factor != VARIANT:  # those have ratios of their own
            variants = self.plan.variants
            count += sum(self.plan.variant_of(cell) != variants[0] for cell in self.plan.cells)
        return count

    def ratio(self, cell: Cell, reference: Level | None = None) -> Estimate | None:
        """To the baseline or another reference, over the repetitions where both are valid.

        Its interval allows for the number of comparisons, so a verdict can be read from it.
        """
        baseline = self.plan.baseline
        other = {**cell, baseline.factor: baseline.level if reference is None else reference}
        return self.ratio_of_cells(cell, other)

    def ratio_of_cells(self, cell: Cell, other: Cell) -> Estimate | None:
        among = self.judged_among or self.comparisons
        above, below = self.values(cell), self.values(other)
        if not above or not below or not has_ratio(min(above.values()), min(below.values())):
            return None
        if not self.plan.paired:
            return unpaired_ratio(*(joint_estimate(s.values(), among) for s in (above, below)))
        ratios = [value / below[n] for n, value in above.items() if n in below]
        if not ratios:
            return None
        found = joint_estimate(ratios, among)
        is_other_build = self.run.variants and cell.get(VARIANT) != other.get(VARIANT)
        return between_boots(found) if self.plan.counted and is_other_build else found

    def flags(self, cell: Cell) -> list[str]:
        """Each caution that its valid samples carry, with how many do."""
        key = cell_key(cell)
        counts = self.readings.flags.get(key, Counter[str]())
        return [f"{flag} in {n} of {self.readings.valid[key]}" for flag, n in counts.items()]


def judged_together(studies: Sequence[Study]) -> list[Study]:
    """For studies that are shown together, so that one allowance for error covers them all."""
    comparisons = sum(study.comparisons for study in studies)
    for study in studies:
        study.judged_among = comparisons
    return list(studies)
