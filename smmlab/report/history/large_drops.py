"""Drops far beyond any noise, which need neither a long history nor a second night.

The nights are taken in order. Each joins the highest level that it is not far below, or begins a
lower one. So bad nights that alternate with good ones form a level, and do not pass for noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median, median_low
from typing import NamedTuple

from smmlab.report.history.noise import SMALLEST_STEP, Step, critical

# Sizes, as logarithms.
_AT_ONCE = 0.25  # a smaller drop on one night is too often a disturbed machine
_WITHOUT_HISTORY = 0.4  # nights may differ by far more than their repetitions do
_NEARLY_HALF = 0.6  # a halving, with room for noise
_ERRATIC = 0.36  # an error so large that a halving says little
_SMALLEST = 10 * SMALLEST_STEP  # a smaller drop is left to the search for levels
# Counts of standard errors.
_BEYOND_REPETITIONS = 3.8
_BEYOND_NIGHTS = 4.5
_CHANCE = 1e-5
# Counts of nights.
_USUAL = 9  # whose median is the level, so a gain counts from its fifth night
_FOR_NOISE = 30
_YOUNG = 6
_TOGETHER = 3
_RECOVERED = 4  # good nights in a row, after which a bad one is a new drop


class _Noise(NamedTuple):
    size: float
    changes: int  # from how many


@dataclass
class LargeDrop:
    step: Step
    margin: float  # a night this far below `step.before` belongs to it
    nights: list[int]
    level: list[int]  # those that belong to no further drop

    @property
    def onsets(self) -> list[int]:
        """The first night of each row of bad ones."""
        later = (night for earlier, night in pairwise(self.nights) if night > earlier + 1)
        return [self.nights[0], *later]


class LargeDrops:
    """`errors` are those of each night's value by its own repetitions, or 0 where it has one."""

    def __init__(self, values: Sequence[float], errors: Sequence[float]) -> None:
        self._values, self._errors = values, errors
        self._good: list[int] = [0]
        self._drops: list[LargeDrop] = []
        if values and max(values) - min(values) >= _SMALLEST:
            for night in range(1, len(values)):
                self._place(night)

    @property
    def open(self) -> list[LargeDrop]:
        return [self._measured(drop) for drop in self._drops if self._is_open(drop)]

    @property
    def hinted(self) -> list[Step]:
        """For a young series: its last nights, if they are far down but too few to be sure."""
        for night in range(1, len(self._values)):
            before, after = self._values[:night], self._values[night:]
            usual = median_low(before)
            noise = _noise([b - a for side in (before, after) for a, b in pairwise(side)])
            within = _root_mean_square([error for error in self._errors if error])
            beyond = max(_BEYOND_NIGHTS * noise.size, _BEYOND_REPETITIONS * within)
            least = _SMALLEST if within or noise.changes > 1 else _AT_ONCE
            if usual - max(after) >= max(least, beyond * math.sqrt(1 / night + 1 / len(after))):
                return [Step(night, usual, fmean(after), provisional=True, by_size_alone=True)]
        return []

    def _is_open(self, drop: LargeDrop) -> bool:
        onsets = len(drop.onsets)
        if onsets == 1 and drop.nights[-1] < len(self._values) - 2:
            return False
        is_early = drop.step.at < _YOUNG and len(drop.nights) >= _TOGETHER
        return drop.step.before - drop.step.after >= _AT_ONCE or onsets >= _TOGETHER or is_early

    def _measured(self, drop: LargeDrop) -> LargeDrop:
        after = median(self._values[night] for night in drop.level[-_USUAL:])
        return replace(drop, step=replace(drop.step, after=after))

    def _place(self, night: int) -> None:
        self._drops = [drop for drop in self._drops if night - drop.nights[-1] <= _RECOVERED]
        value = self._values[night]
        held = [drop for drop in self._drops if drop.step.before - value > drop.margin]
        level = held[-1].level if held else self._good
        found = self._drop_from(level, night)
        for drop in held:
            drop.nights.append(night)
        if found:
            self._drops.append(found)
        else:
            level.append(night)

    def _drop_from(self, level: Sequence[int], night: int) -> LargeDrop | None:
        recent = [self._values[each] for each in level[-_USUAL:]]
        usual = median_low(recent)
        if usual - self._values[night] < _SMALLEST:
            return None
        noises, within = self._noises(level[-_FOR_NOISE:], night)
        for count in range(1, min(_TOGETHER, len(self._values) - night) + 1):
            values = self._values[night : night + count]
            size = usual - fmean(values)
            if usual - max(values) < max(_SMALLEST, 0.7 * size):
                break
            scale = math.sqrt(1 / count + 1 / len(recent))
            tested = scale * max(min(map(_tested_limit, noises)), _BEYOND_REPETITIONS * within)
            rough = min(_rough_limit(noise, scale * within, scale) for noise in noises)
            if size >= (limit := min(tested, rough)):
                step = Step(night, usual, usual - size, by_size_alone=size < tested)
                return LargeDrop(step, min(size / 2, max(limit, _AT_ONCE)), [night], [night])
        return None

    def _noises(self, level: Sequence[int], night: int) -> tuple[list[_Noise], float]:
        """Estimates of the noise between nights, and a night's error by its repetitions."""
        changes = [self._values[b] - self._values[a] for a, b in pairwise(level)]
        noises = [_noise(changes)]
        if len(level) < _YOUNG:
            noises.append(_noise(changes + self._later_changes(level, night)))
        around = [*(self._errors[each] for each in level), *self._errors[night : night + _YOUNG]]
        return noises, _root_mean_square([error for error in around if error])

    def _later_changes(self, level: Sequence[int], night: int) -> list[float]:
        """Later nights show the noise too, if the bad ones are kept apart from the good."""
        later = self._values[night : night + _FOR_NOISE]
        ordered = sorted(later)
        middle = (median_low(self._values[each] for each in level) + later[0]) / 2
        bad = [value for value in later if value < middle]
        good = [value for value in later if value >= middle]
        gap = ordered[len(bad)] - ordered[len(bad) - 1] if bad and good else 0
        # Noise that is cut in two looks smaller, but leaves no gap between its halves.
        if len(bad) >= _TOGETHER and gap > max(_SMALLEST, max(bad) - min(bad)):
            return [b - a for side in (bad, good) for a, b in pairwise(side)]
        # Those two apart are alike even if they alternate.
        return [b - a for a, b in zip(later, later[2:], strict=False)]


def _tested_limit(noise: _Noise) -> float:
    """The drop that a t-test asks for."""
    # Changes share their nights, so each is worth less than a degree of freedom.
    freedom = 3 * noise.changes // 4
    return critical(_CHANCE, freedom) * noise.size if freedom > 2 else math.inf


def _rough_limit(noise: _Noise, within: float, scale: float) -> float:
    """The drop that is enough where there are too few nights for a t-test."""
    limit = max(_BEYOND_REPETITIONS * within, _WITHOUT_HISTORY)
    if not within and noise.changes < _TOGETHER:
        limit = _NEARLY_HALF
    elif within <= _ERRATIC:
        limit = min(limit, _NEARLY_HALF)
    return max(limit, _BEYOND_NIGHTS * scale * noise.size)


def _noise(changes: Sequence[float]) -> _Noise:
    """Of one night. A gain or a wild night is no noise, so changes far beyond most are left out."""
    sizes = sorted(map(abs, changes))
    if len(sizes) < _YOUNG:
        sizes = [size for size in sizes if size < _NEARLY_HALF]
    else:
        most = max(10 * sizes[len(sizes) // 2], _AT_ONCE)
        sizes = [size for size in sizes if size <= most]
    return _Noise(_root_mean_square(sizes) / math.sqrt(2), len(changes))


def _root_mean_square(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values)) if values else 0
