import math
import random

import pytest

from smmlab.report.analysis.statistics import estimate, unpaired_ratio, verdict


@pytest.mark.parametrize(
    ("count", "low", "high"), [(1, 1, 1), (5, 1, 5), (6, 1, 6), (8, 1, 8), (9, 2, 8), (20, 6, 15)]
)
def test_the_ends_are_the_textbook_ranks(count, low, high):
    found = estimate(range(count, 0, -1))
    assert (found.low, found.median, found.high) == (low, (count + 1) / 2, high)
    assert found.is_range == (count < 6)


# Each has a median of 1.
SHAPES = {
    "normal": lambda chance: chance.gauss(1, 0.05),
    "exponential": lambda chance: chance.expovariate(math.log(2)),
    "lognormal": lambda chance: chance.lognormvariate(0, 2),
    "a slow tail": lambda chance: 1 / chance.paretovariate(1) * 2,
    "two humps": lambda chance: chance.choice((0.5, 1.5)) + chance.uniform(-0.4, 0.4),
    "constant": lambda _: 1,
}
TRIALS = 4000


@pytest.mark.parametrize("count", [6, 8, 9, 17, 30])
@pytest.mark.parametrize("shape", list(SHAPES)[:4])
def test_intervals_cover_the_median(shape, count):
    chance = random.Random(f"{shape}{count}")
    draws = ([SHAPES[shape](chance) for _ in range(count)] for _ in range(TRIALS))
    covered = sum(estimate(draw).includes(1) for draw in draws) / TRIALS
    # Seventeen values cover 95.1%, so allow three standard errors of the simulation itself.
    assert 0.95 - 3 * math.sqrt(0.95 * 0.05 / TRIALS) * (count == 17) <= covered < 0.997


def test_every_count_has_the_narrowest_ranks_that_cover_95_in_100():
    def covers(count, outside):
        return 1 - 2 * sum(math.comb(count, k) for k in range(outside + 1)) / 2**count

    for count in range(6, 300):
        outside = int(estimate(range(count)).low)
        assert covers(count, outside) >= 0.95 > covers(count, outside + 1)


@pytest.mark.parametrize("shape", ["exponential", "lognormal", "a slow tail"])
def test_paired_ratios_cover_the_true_one_through_drift(shape):
    chance, draw = random.Random(shape), SHAPES[shape]

    def ratios():
        drifts = (chance.lognormvariate(0, 1) for _ in range(9))
        return [0.7 * drift * draw(chance) / (drift * draw(chance)) for drift in drifts]

    assert sum(estimate(ratios()).includes(0.7) for _ in range(TRIALS)) / TRIALS >= 0.95


@pytest.mark.parametrize("below", SHAPES)
@pytest.mark.parametrize("above", ["exponential", "a slow tail", "two humps"])
def test_unpaired_ratios_cover_the_true_one_whatever_the_two_shapes(above, below):
    chance = random.Random(above + below)

    def ratio():
        a, b = ([SHAPES[shape](chance) for _ in range(6)] for shape in (above, below))
        return unpaired_ratio(estimate(2 * value for value in a), estimate(b))

    assert sum(ratio().includes(2) for _ in range(TRIALS // 2)) / (TRIALS // 2) >= 0.95


@pytest.mark.parametrize(
    ("ratios", "said"),
    [
        ([0.9] * 6, "lower"),
        ([1.1] * 6, "higher"),
        ([0.9] * 5 + [1.01], "no clear difference"),
        ([0.5] * 5, "too few repetitions to judge"),
        ([1], "too few repetitions to judge"),
    ],
)
def test_a_difference_needs_six_repetitions_and_an_interval_without_one(ratios, said):
    assert verdict(estimate(ratios)) == said
