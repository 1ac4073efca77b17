"""What both searches for a drop share. Values are logarithms, turned so that higher is better."""

from dataclasses import dataclass
from functools import cache

from scipy.special import stdtrit

SMALLEST_STEP = 0.01


@dataclass(frozen=True)
class Step:
    """A move from one level to another, whose first night is `at`."""

    at: int
    before: float
    after: float
    provisional: bool = False
    by_size_alone: bool = False  # there were too few nights to test it against their noise


@cache
def critical(chance: float, freedom: int) -> float:
    """The count of standard errors that noise exceeds with that chance."""
    return -float(stdtrit(freedom, chance))
