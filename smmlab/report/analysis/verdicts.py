"""Whether B differs from A by more than the noise within runs and between them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from smmlab.report.analysis.comparison import Match, Pair
from smmlab.report.analysis.run_noise import (
    Noise,
    noise_of_difference,
    pooled_noise,
    seen_noise,
    whole_key,
)
from smmlab.report.analysis.statistics import (
    Estimate,
    Verdict,
    between_boots,
    joint_estimate,
    student_margin,
    unpaired_ratio,
    verdict,
)
from smmlab.results.instruction_counts import INSTRUCTIONS
from smmlab.results.records import CellKey, Level, cell_key

Basis = Literal["repetitions", "runs", "baseline", "one run each"]
_CLEAR = ("higher", "lower")
_WAYS_TO_DIFFER = 2  # by the noise between runs, and by the ratio to the baseline


class Judgement(NamedTuple):
    ratio: Estimate  # B over A, with the interval that the verdict rests on
    verdict: Verdict
    basis: Basis


def judge(pairs: Sequence[Pair]) -> list[list[Judgement | None]]:
    """For each match of each pair. One allowance for error covers them all."""
    comparisons = _WAYS_TO_DIFFER * sum(len(pair.matches) for pair in pairs)
    return [list(map(_Judge(pair, comparisons).judgement, pair.matches)) for pair in pairs]


class _Judge:
    def __init__(self, pair: Pair, comparisons: int) -> None:
        self._pair, self._comparisons = pair, comparisons
        self._baseline = pair.a.plan.baseline
        # The noise of this count between runs is known, so one run each can tell.
        self._is_steady = pair.a.plan.counted and pair.metric == INSTRUCTIONS
        self._scatters: dict[Level, Noise] = {}

    def judgement(self, match: Match) -> Judgement | None:
        within = self._within_runs.get(id(match))
        if within is None:
            return None
        if within.is_range:
            return Judgement(within, verdict(within), "repetitions")
        if self._is_steady and within.median:
            steady = between_boots(within)
            return Judgement(steady, verdict(steady), "repetitions")
        seen = self._seen(match)
        across = self._widened(within, seen)
        if seen.freedom and verdict(across) in _CLEAR:
            return Judgement(across, verdict(across), "runs")
        noise = self._noise_to_baseline(match)
        # A ratio to the baseline has the noise of two cells, and B/A that of one.
        own = self._widened(within, Noise(noise.variance / 2, noise.freedom))
        if noise.freedom and verdict(own) in _CLEAR and self._moved(match, noise) == verdict(own):
            return Judgement(own, verdict(own), "baseline")
        if seen.freedom:
            return Judgement(across, verdict(across), "runs")
        if within.includes(1):
            return Judgement(within, verdict(within), "repetitions")
        return Judgement(own, "too few repetitions to judge", "one run each")

    @cached_property
    def _within_runs(self) -> dict[int, Estimate]:
        """B over A, by the id of each match that has such a ratio."""
        pair, found = self._pair, {}
        for match in pair.matches:
            sides = pair.b.values(match.in_b, pair.metric), pair.a.values(match.in_a)
            if all(sides):
                b, a = (joint_estimate(each.values(), self._comparisons) for each in sides)
                if ratio := unpaired_ratio(b, a):
                    found[id(match)] = ratio
        return found

    def _widened(self, ratio: Estimate, noise: Noise) -> Estimate:
        if not noise.freedom or not ratio.median:
            return ratio
        margin = student_margin(math.sqrt(noise.variance), noise.freedom, self._comparisons)
        return ratio.reaching(math.log(ratio.median), margin)

    def _seen(self, match: Match, *, to_baseline: bool = False) -> Noise:
        pair, sides = self._pair, []
        for study, cell, repeats in zip(
            (pair.a, pair.b), (match.in_a, match.in_b), pair.repeats, strict=True
        ):
            base = {**cell, self._baseline.factor: self._baseline.level}
            over = whole_key(study.plan, base) if to_baseline else None
            sides.append(seen_noise(repeats, whole_key(study.plan, cell), over))
        return noise_of_difference(*sides, same_runs=pair.a.host == pair.b.host)

    def _noise_to_baseline(self, match: Match) -> Noise:
        """Of the change in a cell's ratio to the baseline. What repeats show always counts."""
        seen = self._seen(match, to_baseline=True)
        scatter = self._scatter_without(match.in_a[self._baseline.factor])
        if seen.freedom >= scatter.freedom:
            return seen
        return Noise(max(seen.variance, 2 * scatter.variance), scatter.freedom)

    def _scatter_without(self, contender: Level) -> Noise:
        """How unevenly the other contenders moved, which is all taken for noise."""
        if contender not in self._scatters:
            factor = self._baseline.factor
            by_place: dict[CellKey, list[float]] = defaultdict(list)
            for match in self._pair.matches:
                ratio = self._within_runs.get(id(match))
                if ratio and ratio.median and match.in_a[factor] != contender:
                    by_place[cell_key({**match.factors, factor: ""})].append(math.log(ratio.median))
            self._scatters[contender] = pooled_noise(by_place.values())
        return self._scatters[contender]

    def _moved(self, match: Match, noise: Noise) -> Verdict | None:
        """What became of its ratio to the baseline."""
        pair = self._pair
        if (pair.b.plan.baseline, pair.b.plan.main_metric) != (self._baseline, pair.metric):
            return None
        a, b = pair.a.ratio(match.in_a), pair.b.ratio(match.in_b)
        change = unpaired_ratio(b, a) if a and b else None
        return verdict(self._widened(change, noise)) if change else None
