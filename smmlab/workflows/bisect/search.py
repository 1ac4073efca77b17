"""Judging the two ends of a range, and then each commit that git asks about."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

from smmlab.core.errors import LabError
from smmlab.experiment.with_variants import with_cells
from smmlab.provision.variants.install import VariantBuildError
from smmlab.report.analysis.statistics import Estimate, between_boots, joint_estimate
from smmlab.report.analysis.study import Study
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.records import DEFAULT_VARIANT, VARIANT, Cell, Plan
from smmlab.workflows.bisect.commits import CommitRange, Mark
from smmlab.workflows.bisect.runs import BisectionRuns, HostChangedError, level_of

ATTEMPTS = 3  # runs for one step
_SAME_WITHIN = 0.01


@dataclass
class Finding:
    """A cost is a ratio to the good end, turned so that more is worse."""

    cell: Cell
    costs: dict[str, Estimate]  # by commit
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
    suspects: list[str] = field(default_factory=list)


class Search:
    def __init__(
        self, commits: CommitRange, plan: Plan, runs: BisectionRuns, say: Callable[[str], None]
    ) -> None:
        self._commits, self._plan, self._runs, self._say = commits, plan, runs, say
        self._good, self._bad = commits.good, commits.commits()[0]
        # Counts repeat, so they can go through the build that the host has, and save it a write.
        self._reference = DEFAULT_VARIANT if plan.counted else self._good

    def find(self) -> Finding:
        try:
            return self._find()
        except HostChangedError as error:
            self._say(f"{error}, so the search starts again.")
        return self._find()

    def cost_label(self, cost: Estimate) -> str:
        factor, spread = wording.ratio_and_spread(cost, is_count=self._plan.counted)
        return f"{factor} times the cost of {level_of(self._good)} ({spread})"

    def _find(self) -> Finding:
        cell, ends, cost = self._compare_ends()
        self._say(f"At {cell_label(cell)}, {level_of(self._bad)} has {self.cost_label(cost)}.")
        good_to_reference = median(self._ratios(ends, cell, self._good, self._reference) or [0])
        if not good_to_reference:
            raise LabError(f"the shipped build gave no valid sample: {ends[-1].why_empty}")
        finding = Finding(cell, {self._bad: cost})

        def judge(commit: str) -> Mark:
            self._say(f"Trying {self._commits.title(commit)}")
            mark = self._judge(commit, finding, good_to_reference)
            said = finding.skipped.get(commit) or f"it has {self.cost_label(finding.costs[commit])}"
            self._say(f"{level_of(commit)} is {'skipped' if mark == 'skip' else mark}: {said}.")
            return mark

        finding.suspects = self._commits.search(judge)
        return finding

    def _compare_ends(self) -> tuple[Cell, list[Study], Estimate]:
        """Returns the cell that got worse most surely, which is all that the steps measure."""
        plan, good, bad = self._plan, self._good, self._bad
        levels = list(dict.fromkeys([self._reference, good, bad]))
        studies: list[Study] = []
        for study in islice(self._runs.studies(plan, levels), ATTEMPTS):
            studies.append(study)
            found = [(cell, self._ratios(studies, cell, bad, good)) for cell in plan.cells]
            costs = [(cell, self._estimate(each, len(found))) for cell, each in found if each]
            if not costs:
                raise LabError(f"the two ends cannot be compared: {study.why_empty}")
            cell, cost = max(costs, key=lambda each: (not each[1].is_range, each[1].low))
            if cost.low > 1 and not cost.is_range:
                return cell, studies, cost
            if is_settled := all(each.high < 1 + _SAME_WITHIN for _, each in costs):
                break
        outcome = "is no worse than" if is_settled else "is too noisy to tell from"
        raise LabError(
            f"{level_of(bad)} {outcome} {level_of(good)}, so there is nothing to search for. "
            f"Its worst cell, {cell_label(cell)}, has {self.cost_label(cost)}"
            + ("" if is_settled else ". More --repetitions would narrow that")
        )

    def _judge(self, commit: str, finding: Finding, good_to_reference: float) -> Mark:
        """A commit goes with the nearer end, once it is clearly unlike the other."""
        plan, whole = with_cells(self._plan, [finding.cell]), finding.costs[self._bad].median
        studies: list[Study] = []
        try:
            for study in islice(self._runs.studies(plan, [self._reference, commit]), ATTEMPTS):
                studies.append(study)
                ratios = self._ratios(studies, finding.cell, commit, self._reference)
                if not ratios:
                    finding.skipped[commit] = study.why_empty.partition("\n")[0]
                    return "skip"
                cost = self._estimate([ratio / good_to_reference for ratio in ratios], 1)
                finding.costs[commit] = cost
                is_nearer_bad = cost.median > math.sqrt(whole)
                if not cost.is_range and (cost.low > 1 if is_nearer_bad else cost.high < whole):
                    return "bad" if is_nearer_bad else "good"
        except VariantBuildError:
            finding.skipped[commit] = "it does not build"
            return "skip"
        finding.skipped[commit] = f"after {ATTEMPTS} runs it is still too noisy to tell"
        return "skip"

    def _ratios(self, studies: Sequence[Study], cell: Cell, one: str, other: str) -> list[float]:
        """Of costs, for each repetition."""
        if self._plan.metrics[self._plan.main_metric].better == "higher":
            one, other = other, one
        ratios = []
        for study in studies:
            above, below = (study.values({**cell, VARIANT: level_of(c)}) for c in (one, other))
            ratios += [above[n] / below[n] for n in above if above[n] > 0 < below.get(n, 0)]
        return ratios

    def _estimate(self, ratios: Sequence[float], cells: int) -> Estimate:
        found = joint_estimate(ratios, cells * ATTEMPTS)
        return between_boots(found) if self._plan.counted else found
