"""Which studies stand for a lab: those named, or the most telling of each experiment and host."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from smmlab.analysis.readings import Readings, read_by_host
from smmlab.analysis.statistics import FEWEST_FOR_INTERVAL
from smmlab.analysis.study import Study
from smmlab.places import Lab
from smmlab.results.records import Run, Setup
from smmlab.results.store import read_runs

# Samples are read only if they could matter, so a long history costs little.
_Unread = tuple[Run, Callable[[], dict[str, Readings]]]


def each_study(lab: Lab, run_ids: Sequence[str] = ()) -> Iterator[Study]:
    """Of the named runs or all, oldest first, with one run in memory at a time."""
    for folder, run in read_runs(lab, run_ids):
        readings = read_by_host(folder, run)
        yield from (Study(run, host, readings[host]) for host in run.hosts)


def studies_of(lab: Lab, run_ids: Sequence[str]) -> list[Study]:
    studies = list(each_study(lab, run_ids))
    seen = Counter((study.plan.experiment, study.host) for study in studies)
    for study in studies:
        study.has_twin = seen[study.plan.experiment, study.host] > 1
    return studies


def latest_studies(lab: Lab) -> list[Study]:
    """One for each experiment and host."""
    attempts: dict[tuple[str, str], list[_Unread]] = defaultdict(list)
    for folder, run in reversed(read_runs(lab)):
        read = cache(partial(read_by_host, folder, run))
        for host in run.hosts:
            attempts[run.plan.experiment, host].append((run, read))
    return [_most_telling(key[-1], attempts[key]) for key in sorted(attempts)]


def _most_telling(host: str, newest_first: list[_Unread]) -> Study:
    """The latest with valid samples, unless the host, set up just as then, has a fuller one."""
    chosen: Study | None = None
    seen: list[Study] = []
    for run, read in newest_first:
        if chosen and not _could_outdo(run, chosen):
            continue
        study = Study(run, host, read()[host])
        seen.append(study)
        if study.valid_count and (chosen is None or _fullness(study) > _fullness(chosen)):
            chosen = study
    if chosen is None:
        return seen[0]
    newer = seen[: seen.index(chosen)]
    chosen.newer_failures = [study for study in newer if not study.valid_count]
    chosen.newer_lesser = [study for study in newer if study.valid_count]
    return chosen


def _could_outdo(run: Run, chosen: Study) -> bool:
    at_best = (True, run.repetitions_on(chosen.host) >= FEWEST_FOR_INTERVAL, not run.plan.quick)
    return at_best > _fullness(chosen) and _first_setup(run, chosen.host) == chosen.setup


def _fullness(study: Study) -> tuple[bool, bool, bool]:
    return study.finished, study.repetitions >= FEWEST_FOR_INTERVAL, not study.plan.quick


def _first_setup(run: Run, host: str) -> Setup | None:
    return next((setup for setup in run.setups.values() if setup.host == host), None)
