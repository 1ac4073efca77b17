"""Medians with their intervals, alone or as one of many, and verdicts on ratios."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean, median
from typing import Literal

from scipy.special import bdtr, stdtrit  # scipy.stats takes a second more to load

CONFIDENCE = 0.95
FEWEST_FOR_INTERVAL = 6
# Steady nights differ by 0.1% at most, so this is as far from that as from a step of 0.4%.
SMALLEST_COUNT_STEP = 0.0025
_NEARLY_ZERO = 1e-100
_LARGEST_LOGARITHM = 700  # of a float
_STUDENT_RESERVE = 2  # half the allowance for error is kept for noise that is not normal
Verdict = Literal["higher", "lower", "no clear difference", "too few repetitions to judge"]


@dataclass(frozen=True)
class Estimate:
    """`low` to `high` is a 95% interval of the median, or with too few values their range."""

    median: float
    low: float
    high: float
    count: int

    @property
    def is_range(self) -> bool:
        return self.count < FEWEST_FOR_INTERVAL

    def includes(self, value: float) -> bool:
        return self.low <= value <= self.high

    def reaching(self, logarithm: float, margin: float) -> "Estimate":
        """Widened, if need be, to that margin on each side of that logarithm."""
        low = math.exp(min(logarithm - margin, _LARGEST_LOGARITHM))
        high = math.exp(min(logarithm + margin, _LARGEST_LOGARITHM))
        return replace(self, low=min(self.low, low), high=max(self.high, high))


def estimate(values: Iterable[float]) -> Estimate:
    ordered = sorted(map(float, values))
    return _between_ranks(ordered, max(0, _values_outside(len(ordered), 1)))


def joint_estimate(values: Iterable[float], comparisons: int) -> Estimate:
    """So wide that the intervals of that many comparisons all hold, 95 times in 100."""
    ordered = sorted(map(float, values))
    count = len(ordered)
    outside = _values_outside(count, comparisons)
    if outside >= 0:
        return _between_ranks(ordered, outside)
    alone = estimate(ordered)
    if alone.is_range or ordered[0] == ordered[-1] or ordered[0] < 0:
        return alone
    # Six values all fall on one side once in 32 times, so ranks cannot be surer than that.
    # Only their distance from 1, against their spread, can.
    if ordered[0] > 0:
        return alone.reaching(*_mean_and_margin(list(map(math.log, ordered)), comparisons))
    mean, margin = _mean_and_margin(ordered, comparisons)
    low = max(0, min(alone.low, mean - margin))
    return replace(alone, low=low, high=max(alone.high, mean + margin))


def student_margin(error: float, freedom: float, comparisons: int) -> float:
    """Half the width of Student's interval for a standard error, with Bonferroni's correction."""
    return -error * float(stdtrit(freedom, _tail(comparisons)))


def _mean_and_margin(values: list[float], comparisons: int) -> tuple[float, float]:
    count, mean = len(values), fmean(values)
    error = math.hypot(*(value - mean for value in values)) / math.sqrt(count * (count - 1))
    return mean, student_margin(error, count - 1, _STUDENT_RESERVE * comparisons)


def _between_ranks(ordered: list[float], outside: int) -> Estimate:
    return Estimate(median(ordered), ordered[outside], ordered[-1 - outside], len(ordered))


def _tail(comparisons: int) -> float:
    return (1 - CONFIDENCE) / 2 / max(1, comparisons)


@cache
def _values_outside(count: int, comparisons: int) -> int:
    """How many values may lie beyond each end while the interval keeps its confidence, or -1."""
    return bisect_left(range(count), _tail(comparisons), key=lambda k: bdtr(k, count, 0.5)) - 1


def between_boots(ratio: Estimate) -> Estimate:
    """Of counts from two boots, which differ by more than the samples of one show."""
    return ratio.reaching(math.log(ratio.median), SMALLEST_COUNT_STEP) if ratio.median else ratio


def has_ratio(least_above: float, least_below: float) -> bool:
    """Of values that reach zero or change sign, a ratio says nothing about which is more."""
    return least_above >= 0 and least_below > _NEARLY_ZERO


def unpaired_ratio(above: Estimate, below: Estimate) -> Estimate | None:
    """From the far ends of both intervals: wider than it need be, and free of assumptions."""
    if not has_ratio(above.low, below.low):
        return None
    ends = above.low / below.high, above.high / below.low
    return Estimate(above.median / below.median, *ends, min(above.count, below.count))


def verdict(ratio: Estimate) -> Verdict:
    if ratio.count > 1 and ratio.includes(1):
        return "no clear difference"
    if ratio.is_range:
        return "too few repetitions to judge"
    return "higher" if ratio.median > 1 else "lower"
