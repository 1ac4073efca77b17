"""The runs of one bisection. They are its only state, so starting it again resumes it."""

from collections.abc import Callable, Iterator, Sequence

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.experiment.with_variants import with_variants
from smmlab.firmware.cache import content_key
from smmlab.measure.new_run import NewRun, Planned
from smmlab.measure.resume import is_finished
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.analysis.study import Study
from smmlab.results.records import DEFAULT_VARIANT, Plan, Run, Variant
from smmlab.results.store import read_runs, run_folder
from smmlab.workflows.bisect.commits import CommitRange

# It returns the run's id, and raises VariantBuildError if a commit does not build.
# It raises ResumeRefusedError if a run cannot go on.
Measure = Callable[[Planned], str]


class HostChangedError(LabError):
    """What was measured before cannot be compared with the last run."""


class ResumeRefusedError(LabError):
    pass


def level_of(commit: str) -> str:
    return commit[:10]


class BisectionRuns:
    def __init__(
        self, lab: Lab, host: str, commits: CommitRange, plan: Plan, measure: Measure
    ) -> None:
        self._lab, self._host, self._commits, self._measure = lab, host, commits, measure
        self._key = content_key(host, commits.good, commits.bad, plan.model_dump(mode="json"))

    def studies(self, plan: Plan, commits: Sequence[str]) -> Iterator[Study]:
        """Never ends. The stored ones come first, and each further one is measured."""
        wanted = with_variants(plan, list(map(level_of, commits)), "bisect")
        for run in self._stored():
            if run.plan == wanted:
                try:
                    if not is_finished(run_folder(self._lab, run.id), self._host):
                        self._measure(Planned(resumed=[run.id]))
                except ResumeRefusedError:
                    continue  # a new run meets the same refusal, unless the host has changed
                yield self._study(run.id)
        variants = {
            level_of(commit): Variant(commit=commit, repository=str(self._commits.repository))
            for commit in commits
            if commit != DEFAULT_VARIANT
        }
        new = Planned(new=[NewRun(plan=wanted, variants=variants, bisection=self._key)])
        while True:
            earlier = self._stored()
            study = self._study(self._measure(new))
            if earlier and len(self._stored()) <= len(earlier):
                raise HostChangedError(f"{self._host} has another build or system than before")
            yield study

    def _stored(self) -> list[Run]:
        """Those that found the host as the latest one did."""
        own = [run for _, run in read_runs(self._lab) if run.bisection == self._key]
        begun = [run for run in own if run.setups and not run.imported]
        return [run for run in begun if _first_build(run) == _first_build(begun[-1])]

    def _study(self, run: str) -> Study:
        return studies_of(self._lab, [run])[0]


def _first_build(run: Run) -> dict[str, str]:
    return next(iter(run.setups.values())).build
