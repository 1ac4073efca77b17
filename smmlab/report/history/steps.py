"""Finding the steps in one series. Values are logarithms, turned so that higher is better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smmlab.report.history.large_drops import LargeDrops
from smmlab.report.history.noise import SMALLEST_STEP, Step, critical

Values = NDArray[np.float64]

FEWEST_NIGHTS = 6  # before a night can be judged for any but a large drop
_WILD = 3.5  # times the noise
# The chance that noise alone passes each test. A confirmed step may begin on any night and is
# looked for every night, so its test is far stricter.
_ONE_NIGHT = 4e-3
_WITHIN_A_GAIN = 1e-3  # for a night that keeps part of a recent gain
_TWO_NIGHTS = 2e-4
_EACH_OF_TWO = 4e-2  # so that one bad night cannot confirm itself
_MORE_NIGHTS = 1e-5
_CLEAR_AND_QUIET = 1e-3
_STILL_DIFFERS = 1e-2
_FEWEST_BEFORE = 3  # nights, to be a level that a drop is measured from
_RECENT = 30
_SETTLED = 25  # with fewer nights the noise is often underrated, so confirming is stricter still
_CANDIDATE = 8  # what a step must explain, in variances, to be tested at all
# In smallest steps.
_QUIETEST = 0.1
_DRIFT = 2.8  # nights that vary together move a level by this, or this many times their noise
_CLEAR = 4.2  # too large for a young series to owe it to underrated noise
_QUIET = 1.8  # noise so low that it cannot fake a clear step
_FROM_THE_START = 8  # the least drop from a series' first two nights


@dataclass(frozen=True)
class _Level:
    start: int
    nights: int
    mean: float


@dataclass(frozen=True)
class _Noise:
    size: float
    freedom: int

    def explains(self, drop: float, nights: tuple[int, int], chance: float) -> bool:
        error = self.size * math.sqrt(sum(1 / count for count in nights))
        return drop < max(SMALLEST_STEP, error * critical(chance, self.freedom))


class Fit(NamedTuple):
    """What the search for levels found, which is nearly all the work."""

    starts: list[int]
    wild: float  # a night this far beyond both neighbours is left out


class Steps:
    """A series as levels that each last two nights or more, with lone wild nights left out."""

    def __init__(
        self, values: Sequence[float], errors: Sequence[float] = (), known: Fit | None = None
    ) -> None:
        """`errors` are those of each night's value by its own repetitions, or 0 where unknown."""
        self._values = np.asarray(values, dtype=float)
        self._errors = errors or [0] * len(values)
        self.judged = len(values) > 1
        self.is_young = len(values) <= FEWEST_NIGHTS
        self._tamed, self._starts = self._values, [0]
        self.fit = known
        if known:
            self._tamed, self._starts = _tamed(self._values, known.wild), known.starts
        elif not self.is_young:
            self.fit = self._search()

    def _search(self) -> Fit:
        noise = _rough_noise(self._values)
        for _ in range(2):  # the second time with the noise that the levels leave
            wild = noise.size * max(_WILD, critical(_ONE_NIGHT / 4, noise.freedom))
            self._tamed = _tamed(self._values, wild)
            self._starts = _partition(self._tamed, noise.size)
            self._drop_weak_steps()
            noise = self._noise(len(self._values))
        return Fit(self._starts, wild)

    @property
    def moves(self) -> list[Step]:
        """Every confirmed step, up or down."""
        return [Step(new.start, old.mean, new.mean) for old, new in pairwise(self._levels())]

    @cached_property
    def drops(self) -> list[Step]:
        """Those that have not been made good since, and any that the last night hints at."""
        found = [] if self.is_young else self._between_levels()
        large = []
        search = LargeDrops(self._values.tolist(), self._errors)
        for drop in search.open:
            same = [step for step in found if any(abs(step.at - at) <= 1 for at in drop.onsets)]
            found = [step for step in found if step not in same]
            untested = drop.step.by_size_alone and all(step.provisional for step in same)
            large.append(replace(drop.step, by_size_alone=untested))
        if self.is_young and not large:
            return search.hinted
        return sorted([*found, *large], key=lambda step: step.at)

    def _between_levels(self) -> list[Step]:
        levels, noise = self._levels(), self._noise(len(self._values))
        found = []
        for at, level in enumerate(levels[1:], 1):
            fall = levels[at - 1].mean - level.mean
            if fall < (_FROM_THE_START * SMALLEST_STEP if level.start < _FEWEST_BEFORE else 0):
                continue
            usual, best = _usual(levels[:at]), max(levels[at:], key=lambda each: each.mean)
            nights = usual.nights, best.nights
            if not noise.explains(usual.mean - best.mean, nights, _STILL_DIFFERS):
                found.append(Step(level.start, usual.mean, best.mean))
        return found + (self._unconfirmed(1) or self._unconfirmed(2))

    def shift(self, at: int) -> tuple[float, float]:
        """How far the nights from `at` lie from those just before, and the error of that."""
        start = max((each for each in self._starts if each < at - 1), default=0)
        end = min((each for each in self._starts if each > at + 1), default=len(self._values))
        before = self._tamed[start:at]
        after = (self._values if end - at == 1 else self._tamed)[at:end]
        # A young series has no levels, so its noise would take in the shift itself.
        noise = self._noise(at if self.is_young else len(self._values))
        error = noise.size * math.sqrt(1 / len(before) + 1 / len(after))
        return float(after.mean() - before.mean()), error

    def _unconfirmed(self, nights: int) -> list[Step]:
        at = len(self._values) - nights
        if at <= self._starts[-1] or at < FEWEST_NIGHTS:
            return []
        levels = self._levels(at)
        usual, value = _usual(levels), float(self._values[at:].max())
        drop = usual.mean - value
        gain = usual.mean - levels[-2].mean if len(levels) > 1 and usual.nights < _RECENT else 0
        chance = _WITHIN_A_GAIN if drop < 0.75 * gain else _ONE_NIGHT
        if self._noise(at).explains(drop, (usual.nights, nights), chance / nights):
            return []
        return [Step(at, usual.mean, value, provisional=True)]

    def _levels(self, end: int | None = None) -> list[_Level]:
        edges = [*self._starts, end or len(self._values)]
        return [_Level(a, b - a, float(self._tamed[a:b].mean())) for a, b in pairwise(edges)]

    def _noise(self, end: int) -> _Noise:
        """Of the nights before `end`, about their levels."""
        squares, freedom = 0.0, 0
        for a, b in pairwise([*self._starts, end]):
            ordinary = self._values[a:b][self._values[a:b] == self._tamed[a:b]]
            if len(ordinary) > 1:
                squares += float(np.square(ordinary - ordinary.mean()).sum())
                freedom += len(ordinary) - 1
        freedom = max(1, freedom)
        size = max(_QUIETEST * SMALLEST_STEP, math.sqrt(squares / freedom))
        return _Noise(size, freedom)

    def _drift_factor(self, levels: Sequence[_Level]) -> float:
        """How much less sure a level's mean is, because each night resembles the one before."""
        rest = self._tamed - np.repeat([e.mean for e in levels], [e.nights for e in levels])
        correlation = float(rest[1:] @ rest[:-1]) / (float(rest @ rest) or 1)
        # Fitting levels hides some of it, the more so the fewer the nights.
        correlation = min(max(correlation + 3 * len(levels) / len(rest), 0), 0.8)
        return math.sqrt((1 + correlation) / (1 - correlation))

    def _chance(self, size: float, noise: _Noise, newest: bool) -> float:
        is_clear = size >= _CLEAR * SMALLEST_STEP
        if is_clear and noise.size <= _QUIET * SMALLEST_STEP:
            return _CLEAR_AND_QUIET
        chance = _TWO_NIGHTS if newest else _MORE_NIGHTS
        if is_clear and not newest and size >= _CLEAR * noise.size:
            return chance
        return chance * min(1, noise.freedom / _SETTLED) ** 2

    def _drop_weak_steps(self) -> None:
        while len(self._starts) > 1:
            noise, weak = self._noise(len(self._values)), []
            levels = self._levels()
            drift = self._drift_factor(levels)
            for old, new in pairwise(levels):
                size, nights = abs(old.mean - new.mean), (old.nights, new.nights)
                newest = new.start == len(self._values) - 2
                chance = self._chance(size, noise, newest)
                # Of two bad nights, the worse may have been taken for a wild one.
                whole = abs(old.mean - float(self._values[-2:].mean())) if newest else size
                may_drift = max(size, whole) < _DRIFT * max(noise.size, SMALLEST_STEP)
                allowed = replace(noise, size=noise.size * drift) if may_drift else noise
                least = float(np.abs(self._tamed[-2:] - old.mean).min())
                lone = newest and noise.explains(least, (old.nights, 1), _EACH_OF_TWO)
                if lone or allowed.explains(size, nights, chance):
                    weak.append((size / math.sqrt(1 / old.nights + 1 / new.nights), new.start))
            if not weak:
                return
            self._starts.remove(min(weak)[1])


def _usual(levels: Sequence[_Level]) -> _Level:
    """The last level, unless it is a gain too brief to count on. A recovery is no such gain."""
    last = levels[-1]
    if last.nights >= FEWEST_NIGHTS - 1 or len(levels) == 1:
        return last
    return min(last, max(levels[:-1], key=lambda each: each.mean), key=lambda each: each.mean)


def _rough_noise(values: Values) -> _Noise:
    """From the smaller changes between nights, which steps and wild nights do not reach."""
    changes = np.sort(np.abs(np.diff(values)))
    kept = changes[: len(changes) - max(2, len(changes) // 4)]
    # The mean of the smaller three quarters of |a - b|, for unit normal a and b.
    return _Noise(max(_QUIETEST * SMALLEST_STEP, float(kept.mean()) / 0.728), len(kept))


def _tamed(values: Values, limit: float) -> Values:
    """A night far beyond both neighbours takes the nearer one's value."""
    padded = np.concatenate([[np.median(values[2:5])], values, [np.median(values[-5:-2])]])
    middle = np.median([padded[:-2], values, padded[2:]], axis=0)
    tamed: Values = np.where(np.abs(values - middle) > limit, middle, values)
    return tamed


def _partition(values: Values, noise: float) -> list[int]:
    """The starts of the levels that fit best, at a price for each (optimal partitioning)."""
    sums = np.concatenate([[0], np.cumsum((values - values.mean()) / noise)])
    explained = np.full(len(sums), -np.inf)
    explained[0] = 0
    previous = [0] * len(sums)
    for end in range(2, len(sums)):
        gains = explained[: end - 1] + (sums[end] - sums[: end - 1]) ** 2 / np.arange(end, 1, -1)
        previous[end] = int(gains.argmax())
        explained[end] = gains[previous[end]] - _CANDIDATE
    starts = [previous[-1]]
    while starts[0]:
        starts.insert(0, previous[starts[0]])
    return starts
