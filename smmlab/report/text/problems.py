"""What went wrong, for the top of the report and the end of `up`."""

from collections.abc import Iterator, Sequence

from smmlab.report.analysis.answers import HostAnswer, current_inspections
from smmlab.report.analysis.gaps import gap_counts, is_only_unavailable
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Entry
from smmlab.report.text import wording
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit, VariantAudit
from smmlab.results.integrity_checks import IntegrityCheck
from smmlab.results.labels import counted


def alarms(results: Selection, answers: Sequence[HostAnswer]) -> Iterator[Entry]:
    """The gravest first."""
    stored = [*current_inspections(results, Audit), *(each.audit for each in answers if each.audit)]
    audits = list({(run, audit.host): audit for run, audit in stored}.values())
    for _, check in current_inspections(results, IntegrityCheck):
        if check.has_failed:
            yield Entry(f"Integrity of {check.title}: {check.reason}", host=check.host)
    for audit in audits:
        for problem in audit.problems:
            yield Entry(f"Audit of {audit.title}: {problem}", host=audit.host)
    shown = {(study.run.id, study.host) for study in results.studies}
    for run, own in results.inspections(VariantAudit):
        for problem in own.problems if (run, own.host) in shown else ():
            yield Entry(f"Audit of {own.title} with {own.variant}: {problem}", host=own.host)
    for _, each in current_inspections(results, Attestation):
        if each.outcome == "failed":
            yield Entry(f"Attestation of {each.title} failed. See Attestation.", host=each.host)
        elif each.outcome == "deleted":
            yield Entry(f"The key in SMM of {each.title} was deleted.", host=each.host)
    for audit in audits:
        yield from _failed_locks(audit)
    measured = {study.host for study in results.studies if study.valid_count}
    for study in results.studies:
        is_expected = is_only_unavailable(study) and (study.plan.counted or study.host in measured)
        if study.newer_failures or not is_expected:
            yield from (about(study, text) for text in _failures(study))


def newer_runs(studies: Sequence[Study]) -> Iterator[Entry]:
    for study in studies:
        if study.newer_lesser:
            run = study.newer_lesser[0]
            said = f"A newer run, {run}, is quick, short or unfinished."
            yield about(study, f"{said} `smmlab report --runs {run}` shows it.")


def about(study: Study, text: str) -> Entry:
    return Entry(f"{study.title}: {text}", host=study.host)


def _failures(study: Study) -> Iterator[str]:
    if study.newer_failures:
        (newest, why), others = study.newer_failures[0], len(study.newer_failures) - 1
        also = f" So did {counted(others, 'run')} before it." if others else ""
        yield f"A newer run, {newest}, gave no valid samples: {why}.{also}"
    if not study.valid_count:
        yield f"This run gave no valid samples: {study.why_empty}."
    elif gap_counts(study).keys() - {"not available"}:
        yield f"This run is incomplete. Its samples: {wording.tally(study)}."


def _failed_locks(audit: Audit) -> Iterator[Entry]:
    """Those that the lab's firmware must have are among the audit's problems already."""
    for lock in audit.locks:
        if lock.holds is False and not any(p.startswith(lock.name) for p in audit.problems):
            said = f"A lock fails on {audit.title}. {lock.name}? No: {lock.detail}."
            yield Entry(said, host=audit.host)
