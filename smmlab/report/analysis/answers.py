"""For each host, the results that say what isolating its key costs, and who could read it."""

from dataclasses import dataclass
from typing import get_args

from smmlab.report.analysis.builds import Mismatch
from smmlab.report.analysis.costs import Cost, costs
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.results.audits import Audit
from smmlab.results.clock import recency
from smmlab.results.inspections import Kind, Stored, latest
from smmlab.results.machine_kind import MachineKind


@dataclass(frozen=True)
class HostAnswer:
    """It has a cost, an audit, or both. Both are then of one build."""

    host: str
    label: str
    kind: MachineKind
    cost: Cost | None
    audit: Stored[Audit] | None
    mismatch: Mismatch | None = None  # why the host's latest audit does not count in full
    is_outdated: bool = False  # the host has been measured with another build since


def host_answers(results: Selection) -> list[HostAnswer]:
    """The lab's own hosts come first, and of those the ones that are closest to hardware."""
    answers = [_with_cost(results, cost) for cost in costs(results.studies)]
    measured = {answer.host for answer in answers}
    for stored in current_inspections(results, Audit):
        audit = stored.found
        if audit.findings and audit.host not in measured:
            answers.append(HostAnswer(audit.host, audit.title, audit.kind, None, stored))
    kinds = get_args(MachineKind)
    return sorted(
        answers, key=lambda each: ("/" in each.host, not each.cost, kinds.index(each.kind))
    )


def current_inspections(results: Selection, kind: type[Kind]) -> list[Stored[Kind]]:
    """Each host's latest, unless the host is known to have another build."""
    newest = latest(results.inspections(kind))
    return [each for each in newest if not results.builds.is_superseded(each)]


def _with_cost(results: Selection, cost: Cost) -> HostAnswer:
    study = cost.study
    audit, mismatch = results.builds.audit_for(study)
    outdated = not study.has_twin and any(_outdates(other, study) for other in results.studies)
    return HostAnswer(study.host, study.host_label, study.kind, cost, audit, mismatch, outdated)


def _outdates(other: Study, study: Study) -> bool:
    if other.host != study.host or not other.setup or not study.setup:
        return False
    is_later = recency(other.run.started) > recency(study.run.started)
    builds = other.setup.provenance, study.setup.provenance
    return is_later and any(
        builds[0][part] != builds[1][part]
        for part in ("firmware", "server_build")
        if all(part in build for build in builds)
    )
