"""Finding the steps in a count that repeats almost exactly, so that one night can confirm one.

Values are logarithms, turned so that higher is better. The nights are taken in order, and each
joins the level of those before it or begins another.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import median, median_high, median_low

from smmlab.report.analysis.statistics import SMALLEST_COUNT_STEP
from smmlab.report.history.noise import Step

_WIDEST_OF_SEVERAL_CLIENTS = 0.0005
_BEYOND_REPETITIONS = 5  # standard deviations
_BEYOND_NIGHTS = 6  # median changes between nights
# Counts of nights.
_FOR_A_LEVEL = 9
_FOR_NOISE = 30
_FEWEST_CHANGES = 5


def repeats_exactly(spreads: Sequence[float], *, has_one_client: bool = True) -> bool:
    """Several clients interleave as the machine's load lets them, which differs between nights."""
    recent = spreads[-_FOR_NOISE:]
    if has_one_client:
        return median_low(recent) <= SMALLEST_COUNT_STEP
    return median_high(recent) <= _WIDEST_OF_SEVERAL_CLIENTS


class CountSteps:
    """`spreads` are the standard deviations of each night's repetitions.

    `rebuilt` are the nights with a new build. What changes on those is not taken for noise.
    """

    fit = None  # the search is too quick to be worth keeping

    def __init__(
        self, values: Sequence[float], spreads: Sequence[float], rebuilt: Collection[int] = ()
    ) -> None:
        self._values, self._spreads = values, spreads
        self._changes = [
            (night, abs(values[night] - values[night - 1]))
            for night in range(1, len(values))
            if night not in rebuilt
        ]
        self.judged = len(values) > 1
        self._levels: list[list[int]] = [[0]]
        self._starts: list[tuple[int, float]] = []  # of each later level, and the value it left
        self._doubtful: list[int] = []  # the last nights, if they are off but too disturbed to tell
        for night in range(1, len(values)):
            self._place(night)

    @cached_property
    def moves(self) -> list[Step]:
        """Every confirmed step, up or down."""
        return [
            Step(at, before, self._value(level))
            for (at, before), level in zip(self._starts, self._levels[1:], strict=True)
        ]

    @cached_property
    def drops(self) -> list[Step]:
        """Those that have not been made good since, and any that the last night hints at."""
        found: list[Step] = []
        best = -math.inf
        for move in reversed(self.moves):
            best = max(best, move.after)
            # A step at the very limit must not close and open as its level's median moves.
            share = 0.5 if best == move.after else 1
            if move.before - best >= share * self._usual_limit(move.at):
                found.insert(0, Step(move.at, move.before, best))
        if self._doubtful and self._values[-1] < (usual := self._value(self._levels[-1])):
            found.append(Step(self._doubtful[0], usual, self._values[-1], provisional=True))
        return found

    def shift(self, at: int) -> tuple[float, float]:
        """How far that night lies from the one before, and the error of that."""
        return self._values[at] - self._values[at - 1], self._usual_limit(at) / _BEYOND_REPETITIONS

    def _value(self, level: Sequence[int]) -> float:
        """By its first nights, so that small changes add up to a step."""
        return median(self._values[night] for night in level[:_FOR_A_LEVEL])

    def _place(self, night: int) -> None:
        value, level = self._values[night], self._levels[-1]
        usual = self._values[level[-1]], self._value(level)
        distance = max(abs(value - each) for each in usual)
        if distance < SMALLEST_COUNT_STEP or distance < (limit := self._usual_limit(night)):
            level.append(night)
            self._doubtful = []
            return
        pooled = math.hypot(self._usual_spread(night), self._spreads[night]) / math.sqrt(2)
        limit = max(limit, _BEYOND_REPETITIONS * pooled)
        if distance < limit:
            self._doubtful.append(night)
            return
        before = next(each for each in usual if abs(value - each) >= limit)
        moved = (n for n in self._doubtful if (self._values[n] - before) * (value - before) > 0)
        self._starts.append((next(moved, night), before))
        self._levels.append([night])
        self._doubtful = []

    def _usual_limit(self, night: int) -> float:
        """The least step that the nights up to this one would not explain."""
        changes = [size for at, size in self._changes if at < max(night, _FOR_NOISE)][-_FOR_NOISE:]
        between = median_low(changes) if len(changes) >= _FEWEST_CHANGES else 0
        within = self._usual_spread(night)
        return max(SMALLEST_COUNT_STEP, _BEYOND_REPETITIONS * within, _BEYOND_NIGHTS * between)

    def _usual_spread(self, night: int) -> float:
        """An early night has the benefit of those that followed it."""
        return median_low(self._spreads[: max(night, _FOR_NOISE)][-_FOR_NOISE:])
