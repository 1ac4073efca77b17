"""Large drops, short histories and nights that vary together, on seeded histories."""

import numpy as np
import pytest

from smmlab.report.history.series import find_steps


def nights(chance, levels, spread=0):
    """With 1% noise, and with a spread, three repetitions."""
    levels = np.array(levels) * chance.normal(1, 0.01, len(levels))
    if not spread:
        return [(level, 1, 0) for level in levels]
    taken = levels[:, None] * chance.lognormal(0, spread, (len(levels), 3))
    return [(np.median(each), 3, each.std(ddof=1)) for each in taken]


def confirmed(figures):
    return [step.at for step in find_steps(figures).drops if not step.provisional]


def share(levels, spread=0, trials=200):
    chance = np.random.default_rng(11)
    return np.mean([bool(confirmed(nights(chance, levels, spread))) for _ in range(trials)])


@pytest.mark.parametrize("before", [1, 2, 3, 5, 6, 7, 25])
@pytest.mark.parametrize("factor", [0.5, 0.4, 1 / 36])
def test_a_halving_is_confirmed_that_night(before, factor):
    assert share([1] * before + [factor], trials=40) == 1


@pytest.mark.parametrize("before", [1, 4])
def test_also_among_repetitions_that_spread(before):
    assert share([1] * before + [0.5], spread=0.1) >= 0.95
    assert share([1] * before + [0.2], spread=0.25) >= 0.95
    assert confirmed([(100, 2, 25)] * before + [(50, 2, 12.5)]) == [before]


def test_repetitions_that_agree_make_a_smaller_drop_enough():
    assert confirmed([(100, 5, 1), (60, 5, 1)]) == [1]
    assert confirmed([(100, 5, 30), (60, 5, 18)]) == []


@pytest.mark.parametrize(
    ("before", "pattern"),
    [(1, [1 / 36]), (2, [0.5]), (25, [0.4]), (1, [0.5, 1]), (12, [0.6, 1]), (12, [0.6, 1, 1])],
)
def test_a_large_drop_stays_open_on_every_later_night(before, pattern):
    figures = nights(np.random.default_rng(12), [1] * before + pattern * 15)
    # Two good nights close a drop that has happened only once.
    start = before + (4 if len(pattern) > 2 else 1)
    assert {tuple(confirmed(figures[:n])) for n in range(start, len(figures) + 1)} == {(before,)}


@pytest.mark.parametrize(
    "levels",
    [
        [1] * 8 + [0.94] * 3,
        [1, 0.6] * 5,
        [1] * 20 + [0.85, 1] * 4,
        [1] + [0.8] * 12,
        [1] * 2 + [0.85] * 12,
    ],
)
def test_smaller_drops_are_confirmed_once_they_last_or_recur(levels):
    assert share(levels) >= 0.95


@pytest.mark.parametrize("levels", [[1, 0.3, 1, 1], [1, 3, 1, 1], [1, 3], [1] * 9 + [3, 3, 1]])
def test_a_recovery_and_the_end_of_a_brief_gain_are_no_drop(levels):
    assert share(levels, trials=20) == 0


@pytest.mark.parametrize("spread", [0, 0.1, 0.25])
@pytest.mark.parametrize("count", [2, 3, 5, 9])
def test_a_steady_series_is_seldom_confirmed(count, spread):
    assert share([1] * count, spread, trials=400) <= 0.01


def test_nor_is_one_whose_nights_vary_together():
    chance, alarms = np.random.default_rng(13), 0
    for _ in range(100):
        noise = [chance.normal(0, 0.01)]
        for _ in range(29):
            noise.append(0.5 * noise[-1] + chance.normal(0, 0.01 * 0.75**0.5))
        figures = [(1 + each, 1, 0) for each in noise]
        alarms += any(confirmed(figures[:count]) for count in range(2, 31))
    assert alarms <= 3


@pytest.mark.parametrize("factor", [0.6, 0.7])
def test_a_drop_on_every_third_night_from_the_start_is_no_noise(factor):
    assert share([1, 1, factor] * 4, trials=40) == 1


@pytest.mark.parametrize("levels", [[1, 0.7], [1, 1, 0.6], [1, 0.7, 0.7], [1, 1, 1, 0.8, 0.8]])
def test_a_young_drop_that_is_not_confirmed_is_provisional(levels):
    (step,) = find_steps(nights(np.random.default_rng(13), levels)).drops
    assert (step.at, step.provisional) == (levels.count(1), True)


def test_a_young_drop_within_the_spread_of_its_repetitions_is_not():
    assert find_steps([(100, 3, 20), (70, 3, 14)]).drops == []
