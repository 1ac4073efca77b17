"""Studies of one experiment on several hosts, with the cells at which they can be compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from smmlab.report.analysis.study import Study
from smmlab.results.records import Cell, CellKey, Level, Plan, cell_key

USUAL_EXPERIMENT = "handshake"
COUNTED_EXPERIMENT = "instructions"
BROWSERS_GROUP = "X25519"


@dataclass(frozen=True)
class HostComparison:
    """They share an experiment, its factors' names, a baseline and a main metric."""

    studies: Sequence[Study]

    @property
    def plan(self) -> Plan:
        return self.studies[0].plan

    @property
    def compared(self) -> str:
        return self.plan.baseline.factor

    @cached_property
    def contenders(self) -> list[Level]:
        levels = (study.plan.factor(self.compared).levels for study in self.studies)
        return list(dict.fromkeys(level for each in levels for level in each))

    @cached_property
    def places(self) -> list[Cell]:
        """Cells without their contender, in the plans' order."""
        return [dict(key) for key in self._hosts_at]

    @cached_property
    def headline_place(self) -> Cell:
        """The place that most hosts share, with the smallest size: where a key costs most.

        Its group is the one that browsers use, if that was measured.
        """
        most = max(self._hosts_at.values())
        shared = [dict(key) for key, count in self._hosts_at.items() if count == most]
        return min(shared, key=lambda place: (place.get("group") != BROWSERS_GROUP, _size(place)))

    def differing_levels(self, study: Study) -> Cell:
        """What it held at a level that not all the others did."""
        held = [each.plan.fixed for each in self.studies]
        return {n: v for n, v in study.plan.fixed.items() if any(o.get(n, v) != v for o in held)}

    def cell(self, contender: Level, place: Cell) -> Cell:
        return {self.compared: contender, **place}

    @cached_property
    def _hosts_at(self) -> Counter[CellKey]:
        counts: Counter[CellKey] = Counter()
        for study in self.studies:
            measured = (cell for cell in study.plan.cells if study.values(cell))
            places = ({n: v for n, v in cell.items() if n != self.compared} for cell in measured)
            counts.update(list(dict.fromkeys(map(cell_key, places))))
        return counts


def _size(place: Cell) -> int:
    size = place.get("size")
    return size if isinstance(size, int) else 0


def host_comparisons(studies: Sequence[Study]) -> list[HostComparison]:
    groups: dict[object, list[Study]] = {}
    for study in studies:
        plan = study.plan
        if plan.main_metric in study.metric_names:
            names = frozenset(factor.name for factor in plan.factors)
            key = (plan.experiment, names, plan.baseline, plan.main_metric, study.metric.unit)
            groups.setdefault(key, []).append(study)
    return [HostComparison(group) for group in groups.values()]
