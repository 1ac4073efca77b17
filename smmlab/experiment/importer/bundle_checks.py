"""What reports take for granted of results, checked of those that come from elsewhere."""

from collections.abc import Iterable
from datetime import datetime

from smmlab.core.text import escape_controls
from smmlab.results.consistency import SampleFit, check_plan, require
from smmlab.results.inspections import HostInspection
from smmlab.results.records import Plan, Run, Sample, cell_key
from smmlab.results.scans import Scan

_MAX_REPETITION = 10**9


def check_run(run: Run) -> None:
    """These checks raise ValueError."""
    _check_plan(run.plan)
    _check_names(run.hosts)
    _check_times([run.started, *(failure.time for failure in run.failures)])
    require(len(set(run.hosts)) == len(run.hosts), "it lists a host twice")
    named = {*run.pilots, *(s.host for s in run.setups.values()), *(f.host for f in run.failures)}
    require(named <= set(run.hosts), "it tells of a host that is not among its hosts")
    counts = [run.plan.repetitions, *(pilot.repetitions for pilot in run.pilots.values())]
    require(all(0 < n <= _MAX_REPETITION for n in counts), "its repetitions are out of range")


def _check_plan(plan: Plan) -> None:
    levels = {factor.name: set(factor.levels) for factor in plan.factors}
    _check_names([plan.experiment, *levels, *plan.fixed, *plan.metrics])
    check_plan(plan)
    for size in (*levels.get("size", ()), plan.fixed.get("size", 0)):
        in_range = isinstance(size, int) and 0 <= size < 1 << 63
        require(in_range or size == "", "a size is not a number of bytes")


class SampleChecker:
    def __init__(self, run: Run) -> None:
        self._fit = SampleFit(run)
        self._seen: set[int] = set()  # hashes, as a file may be large

    def check(self, sample: Sample) -> None:
        self._fit.check(sample)
        counts = (sample.repetition, sample.attempt - 1)
        require(all(0 <= n <= _MAX_REPETITION for n in counts), "its repetition is out of range")
        _check_times([sample.time])
        slot = hash(
            (sample.host, repr(cell_key(sample.factors)), sample.repetition, sample.attempt)
        )
        require(slot not in self._seen, "it repeats an earlier sample")
        self._seen.add(slot)


def check_inspection(found: Scan | HostInspection) -> None:
    _check_times([found.time])
    _check_names([found.subject, *filter(None, [found.host])])
    if isinstance(found, Scan):
        rated = found.facts is not None and found.rating is not None
        require(rated or bool(found.error), "it has neither a rating nor an error")


def _check_names(names: Iterable[str]) -> None:
    require(
        all(name and escape_controls(name) == name for name in names),
        "a name is not one line of text",
    )


def _check_times(times: Iterable[datetime]) -> None:
    require(all(1970 <= time.year < 9999 for time in times), "a time is out of range")
