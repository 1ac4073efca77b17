"""Percentiles, withheld where there are too few values to have one."""

import math
from collections.abc import Iterable


def has_percentile(count: int, percent: int) -> bool:
    """Some value must lie beyond a percentile, or it is just the minimum or maximum."""
    return count * min(percent, 100 - percent) >= 100


def percentiles(values: Iterable[float], percents: Iterable[int]) -> dict[int, float]:
    """Uses the nearest rank, and leaves out any percentile that has too few values."""
    ordered = sorted(values)
    return {
        percent: ordered[math.ceil(len(ordered) * percent / 100) - 1]
        for percent in percents
        if has_percentile(len(ordered), percent)
    }
