"""Medians with intervals that assume nothing about the distribution."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Literal

from scipy.special import bdtr  # scipy.stats takes a second more to load

CONFIDENCE = 0.95
FEWEST_FOR_INTERVAL = 6
_NEARLY_ZERO = 1e-100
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


def estimate(values: Iterable[float]) -> Estimate:
    ordered = sorted(map(float, values))
    trimmed = _values_outside(len(ordered))
    return Estimate(median(ordered), ordered[trimmed], ordered[-1 - trimmed], len(ordered))


@cache
def _values_outside(count: int) -> int:
    """How many values may lie beyond each end while the interval keeps its confidence."""
    rare = bisect_left(range(count), (1 - CONFIDENCE) / 2, key=lambda k: bdtr(k, count, 0.5))
    return max(0, rare - 1)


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
