"""One host's interference studies, read as one: its parts share their sources and workloads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import NO_SMIS, Study
from smmlab.results.clock import recency
from smmlab.results.records import Cell, Level

_SIGNING = re.compile(r"sign ([0-9]{1,6})/s in ([0-9]{1,4})")


class Place(NamedTuple):
    study: Study
    cell: Cell

    def value(self, metric: str) -> Estimate | None:
        return self.study.value(self.cell, metric)


class Signing(NamedTuple):
    rate: int
    batch: int
    stall: float  # in seconds
    is_bound: bool  # it had too few SMIs for a p99, so its longest gap stands in


@dataclass(frozen=True)
class HostStudies:
    studies: Sequence[Study]

    @property
    def name(self) -> str:
        return self.studies[0].host

    @cached_property
    def sources(self) -> list[Level]:
        """The control, the schedules, and then the signing, by batch and rate."""
        return sorted(dict.fromkeys(source for source, _ in self._places), key=_order)

    def sources_with(self, *workloads: str) -> list[Level]:
        return [s for s in self.sources if any(self.at(s, workload) for workload in workloads)]

    def at(self, source: Level, workload: str) -> Place | None:
        return self._places.get((source, workload))

    def best_for_smis(self, source: Level) -> Place:
        """Any workload shows the SMIs, and a spinning thread disturbs them least."""
        found = [(w, place) for (each, w), place in self._places.items() if each == source]
        return max(found, key=lambda pair: (_is_measured(pair[1]), pair[0] == "spin"))[1]

    def note_on(self, source: Level) -> str:
        factors = (f for study in self.studies for f in study.plan.factors if f.name == "source")
        return next(filter(None, (factor.notes.get(str(source)) for factor in factors)), "")

    @property
    def flavours(self) -> list[str | None]:
        manifests = self._recorded("firmware_manifest")
        names = (each.get("flavour") if isinstance(each, dict) else None for each in manifests)
        return list(dict.fromkeys(str(name) if name else None for name in names))

    @property
    def cores_stopped(self) -> list[str]:
        """A busy machine can make one core look like all, and never the reverse."""
        seen = {str(each) for each in self._recorded("smi_stops") if each} - {"unknown"}
        return ["one core"] if "one core" in seen else sorted(seen)

    @property
    def reasons_not_available(self) -> list[str]:
        lost = (each for study in self.studies for each in study.readings.lost.values())
        reasons = dict.fromkeys(why for loss, why in lost if loss == "not available")
        return [f"Not available: {reason}." for reason in reasons]

    @cached_property
    def signings(self) -> list[Signing]:
        """Without a load that the host ever failed to keep up."""
        found = []
        for source in self.sources:
            load, place = _SIGNING.fullmatch(str(source)), self.at(source, "spin")
            if not load or not place:
                continue
            p99 = place.study.values(place.cell, "stall_p99")
            stalls = {**place.study.values(place.cell, "gap_longest"), **p99}
            if len(stalls) == place.study.repetitions:
                stall = median(stalls.values())
                found.append(Signing(int(load[1]), int(load[2]), stall, len(p99) < len(stalls)))
        return found

    def within(self, budget: float) -> tuple[Signing, Signing] | None:
        """The load with the largest batch, and that with the highest rate."""
        fitting = [load for load in self.signings if load.stall <= budget]
        if not fitting:
            return None
        largest = max(fitting, key=lambda load: (load.batch, load.rate))
        return largest, max(fitting, key=lambda load: (load.rate, -load.stall))

    def _recorded(self, name: str) -> list[object]:
        return [study.setup.provenance.get(name) for study in self.studies if study.setup]

    @cached_property
    def _places(self) -> dict[tuple[Level, Level], Place]:
        """Where two studies have a cell, the newer one that measured it."""
        places: dict[tuple[Level, Level], Place] = {}
        for study in sorted(self.studies, key=lambda each: recency(each.run.started), reverse=True):
            for cell in study.plan.cells:
                whole, place = study.plan.whole(cell), Place(study, cell)
                key = whole.get("source", ""), whole.get("workload", "")
                if key not in places or _is_measured(place) > _is_measured(places[key]):
                    places[key] = place
        return places


def by_host(studies: Sequence[Study]) -> list[HostStudies]:
    groups: dict[str, list[Study]] = {}
    for study in studies:
        if study.plan.tool == "interference" and study.setup:
            groups.setdefault(study.host, []).append(study)
    return [HostStudies(own) for own in groups.values() if any(each.valid_count for each in own)]


def _is_measured(place: Place) -> bool:
    return place.value("billed_share") is not None


def _order(source: Level) -> tuple[int, ...]:
    load = _SIGNING.fullmatch(str(source))
    return (2, int(load[2]), int(load[1])) if load else (source != NO_SMIS,)
