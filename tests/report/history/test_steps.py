"""The targets for finding steps, on seeded histories of 30 nights."""

import numpy as np
import pytest

from smmlab.report.history.steps import FEWEST_NIGHTS, Steps

TRIALS = 1000


def histories(seed, noise=0.01, nights=30, trials=TRIALS):
    return np.log(1 + np.random.default_rng(seed).normal(0, noise, (trials, nights)))


def stepped(values, at, factor):
    values[:, at:] += np.log(factor)
    return values


def share(values, counts=lambda _: True):
    return np.mean([any(map(counts, Steps(each).drops)) for each in values])


def confirmed(step):
    return not step.provisional


def test_a_5_percent_drop_is_found_on_its_first_night_as_provisional():
    values = stepped(histories(1), 29, 0.95)
    assert share(values, lambda step: step.at == 29 and step.provisional) >= 0.95
    assert share(values, confirmed) <= 0.04  # where the night before was low by chance


def test_and_confirmed_on_its_second():
    assert share(stepped(histories(2, trials=2000), 28, 0.95), confirmed) >= 0.99


@pytest.mark.parametrize("noise", [0.01, 0.04])
def test_flat_series_are_seldom_flagged(noise):
    assert share(histories(3, noise)) <= 0.02


@pytest.mark.parametrize(
    ("at", "factor"),
    # A first night of twice the rest is a halving on the second.
    [(at, f) for at in (0, 14, 25) for f in (0.5, 0.95, 1.05, 2) if (at, f) != (0, 2)],
)
def test_one_wild_night_neither_blinds_nor_alarms(at, factor):
    values = histories(4, trials=150)
    values[:, at] += np.log(factor)
    assert share(values, confirmed) <= 0.01
    assert share(stepped(values, 28, 0.95), lambda step: step.at >= 25) >= 0.95


@pytest.mark.parametrize("factor", [0.7, 0.95, 1.05, 1.3])
@pytest.mark.parametrize("at", [2, 15])
def test_an_earlier_step_does_not_blind(at, factor):
    values = stepped(stepped(histories(5, trials=150), at, factor), 28, 0.95)
    assert share(values, lambda step: step.at >= 27) >= 0.97


@pytest.mark.parametrize("at", [10, 26, 28, 29])
@pytest.mark.parametrize("factor", [1.05, 1.5])
def test_a_gain_is_never_a_regression(at, factor):
    values = stepped(histories(6, trials=200), at, factor)
    assert share(values, lambda step: step.at <= at + 1) == 0
    assert share(values) <= 0.02  # noise on a later night, as in any flat series


def test_a_drop_that_was_made_good_and_a_brief_gain_are_only_marked():
    for factor in (0.9, 1.1):
        (values,) = stepped(stepped(histories(7, trials=1), 20, factor), 23, 1 / factor)
        steps = Steps(values)
        assert ([step.at for step in steps.moves], steps.drops) == ([20, 23], [])


def test_a_drop_stays_open_and_is_measured():
    (values,) = stepped(histories(8, nights=300, trials=1), 40, 0.9)
    (drop,) = Steps(values).drops
    assert (drop.at, drop.provisional) == (40, False)
    assert np.exp(drop.after - drop.before) == pytest.approx(0.9, abs=0.005)


def test_one_night_is_not_judged_and_identical_nights_are():
    assert not Steps([0]).judged
    assert [step.at for step in Steps([0] * FEWEST_NIGHTS + [-0.05]).drops] == [FEWEST_NIGHTS]
    assert Steps([0] * 20 + [-0.005] * 5).drops == []


def test_a_drop_that_returns_after_a_brief_recovery_is_open_again():
    values = stepped(stepped(stepped(histories(9, trials=1), 15, 0.7), 18, 1 / 0.7), 22, 0.7)
    assert [(step.at, step.provisional) for step in Steps(values[0]).drops] == [(22, False)]


def test_a_drop_in_the_first_week_is_found_later():
    assert [step.at for step in Steps(stepped(histories(10, trials=1), 4, 0.5)[0]).drops] == [4]
