"""The part of a lab's results that one report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from smmlab.core.places import Lab
from smmlab.report.analysis.builds import Builds
from smmlab.report.analysis.host_comparison import USUAL_EXPERIMENT
from smmlab.report.analysis.select_studies import latest_studies, studies_of
from smmlab.report.analysis.study import Study
from smmlab.report.history.alarms import Review, review, without_garbage_collection
from smmlab.results.annotations import set_aside_remark
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit
from smmlab.results.clock import recency
from smmlab.results.damage import Damage, collected_damage
from smmlab.results.inspections import Kind, Stored, read_inspections
from smmlab.results.integrity_checks import IntegrityCheck
from smmlab.results.outgoing import outgoing_inspection
from smmlab.results.scans import Scan
from smmlab.results.store import result_folders, time_in_name


@dataclass(frozen=True)
class Selection:
    """The named runs, or with none named, the latest of everything."""

    lab: Lab
    runs: Sequence[str] = ()
    latency_budget: float | None = None  # in seconds
    _inspections: dict[type, list[Stored[Any]]] = field(default_factory=dict, init=False)

    @cached_property
    def studies(self) -> list[Study]:
        """The usual experiment comes first, and in each the lab's own hosts."""
        if self.runs:
            folders = result_folders(self.lab, self.runs)
            measured = [folder.path.name for folder in folders if folder.is_measured]
            found = studies_of(self.lab, measured) if measured else []
        else:
            found = latest_studies(self.lab)
        return sorted(found, key=_place)

    @property
    def shipped_studies(self) -> list[Study]:
        """Only these may stand for a host."""
        return [study for study in self.studies if not study.run.variants]

    def inspections(self, kind: type[Kind]) -> list[Stored[Kind]]:
        """Oldest first, superseded ones included."""
        if kind not in self._inspections:
            stored = read_inspections(self.lab, kind, self.runs)
            self._inspections[kind] = [Stored(run, self._shown(each)) for run, each in stored]
        return self._inspections[kind]

    @cached_property
    def builds(self) -> Builds:
        return Builds(self.studies, self._inspected)

    @cached_property
    def history(self) -> Review | None:
        """None for named runs, whose report must not change with later nights."""
        return None if self.runs else review(self.lab, fewest_runs=2)

    @cached_property
    def set_aside(self) -> str:
        """A sentence, so that a reader knows if the latest runs are not all there are."""
        return "" if self.runs else set_aside_remark(self.lab)

    @property
    def labs(self) -> str:
        """As the runs name them, so that a report is the same wherever its lab has moved."""
        inspected = (each.found.lab for each in self._inspected)
        names = [study.run.lab for study in self.studies] or list(inspected)
        return ", ".join(dict.fromkeys(names))

    @property
    def newest(self) -> datetime | None:
        """None if there is nothing to show."""
        inspected = [time_in_name(each.run) or each.found.time for each in self._inspected]
        measured = [study.run.started for study in self.studies]
        return max([*inspected, *measured], key=recency, default=None)

    @cached_property
    def damage(self) -> list[Damage]:
        """In the files behind the selection. Ask for it first, as each is read only once."""
        with collected_damage() as found, without_garbage_collection():
            _ = self.studies, self._inspected, self.history
        return found

    def _shown(self, found: Kind) -> Kind:
        """One that does not say which kind of VM it looked at takes that from its host's runs."""
        if found.machine is None and found.kind == "emulated":
            host = getattr(found, "host", None)
            if {study.kind for study in self.studies if study.host == host} == {"virtual"}:
                found = found.model_copy(update={"machine": "virtual"})
        return outgoing_inspection(found)

    @property
    def _inspected(self) -> list[Stored[Any]]:
        kinds = (Scan, Audit, Attestation, IntegrityCheck)
        return [stored for kind in kinds for stored in self.inspections(kind)]


def _place(study: Study) -> tuple[bool, str, bool, str]:
    experiment = study.plan.experiment
    return experiment != USUAL_EXPERIMENT, experiment, "/" in study.host, study.host
