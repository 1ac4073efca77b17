"""Which studies stand for a lab: those named, or the most telling of each experiment and host."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from smmlab.core.places import Lab
from smmlab.report.analysis.readings import read_by_host
from smmlab.report.analysis.statistics import FEWEST_FOR_INTERVAL
from smmlab.report.analysis.study import Study, judged_together
from smmlab.report.analysis.summaries import HostSummary, summary_of
from smmlab.results.records import Run
from smmlab.results.store import RunFolder, read_runs


class _Attempt(NamedTuple):
    folder: RunFolder
    run: Run
    host: str
    summary: HostSummary

    @property
    def fullness(self) -> tuple[bool, bool, bool]:
        return self.summary.finished, *_ambition(self.run, self.host)


def studies_of(lab: Lab, run_ids: Sequence[str]) -> list[Study]:
    """Of the named runs or all, oldest first."""
    runs = read_runs(lab, run_ids)
    studies = [study for folder, run in runs for study in _by_host(folder, run).values()]
    seen = Counter((study.plan.experiment, study.host) for study in studies)
    for study in studies:
        study.has_twin = seen[study.plan.experiment, study.host] > 1
    return judged_together(studies)


def latest_studies(lab: Lab) -> list[Study]:
    """One for each experiment and host. Only their samples are read."""
    runs: dict[tuple[str, str], list[tuple[RunFolder, Run]]] = defaultdict(list)
    for folder, run in reversed(read_runs(lab)):
        for host in () if run.bisection else run.hosts:
            runs[run.plan.experiment, host].append((folder, run))

    @cache
    def read(folder: RunFolder) -> dict[str, Study]:
        return _by_host(folder, folder.read_run())

    studies = []
    for (_, host), newest_first in sorted(runs.items()):
        chosen, newer = _most_telling(lab, host, newest_first)
        study = read(chosen.folder)[host]
        failed = (each for each in newer if not each.summary.valid_count)
        study.newer_failures = [(each.run.id, each.summary.why_empty) for each in failed]
        study.newer_lesser = [each.run.id for each in newer if each.summary.valid_count]
        studies.append(study)
    return judged_together(studies)


def _by_host(folder: RunFolder, run: Run) -> dict[str, Study]:
    readings = read_by_host(folder, run)
    return {host: Study(run, host, readings[host]) for host in run.hosts}


def _most_telling(
    lab: Lab, host: str, newest_first: list[tuple[RunFolder, Run]]
) -> tuple[_Attempt, list[_Attempt]]:
    """The latest with valid samples, unless the host, set up just as then, has a fuller one.

    Those that are newer come with it.
    """
    chosen: _Attempt | None = None
    seen: list[_Attempt] = []
    for folder, listed in newest_first:
        if chosen and not _could_outdo(listed, chosen):
            continue
        summary = summary_of(lab, folder)
        attempt = _Attempt(folder, summary.stored, host, summary.hosts[host])
        seen.append(attempt)
        if attempt.summary.valid_count and (chosen is None or attempt.fullness > chosen.fullness):
            chosen = attempt
    chosen = chosen or seen[0]
    return chosen, seen[: seen.index(chosen)]


def _could_outdo(run: Run, chosen: _Attempt) -> bool:
    at_best = (True, *_ambition(run, chosen.host))
    setup = chosen.run.setups.get(chosen.summary.setup or "")
    first_setup = next((each for each in run.setups.values() if each.host == chosen.host), None)
    return (
        at_best > chosen.fullness and first_setup == setup and run.variants == chosen.run.variants
    )


def _ambition(run: Run, host: str) -> tuple[bool, bool]:
    return run.repetitions_on(host) >= FEWEST_FOR_INTERVAL, not run.plan.quick
