import re

import pytest

from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import Charts
from smmlab.report.history.alarms import review
from smmlab.report.sections import trends
from smmlab.report.write_report import build_report
from tests.report.history.counted import COUNTS, add_run, counted_plan
from tests.report.history.made_up import add_night, check, plan_of, slow
from tests.report.made_up import words


@pytest.fixture(autouse=True)
def nights_are_not_overdue(today):
    today(30)


@pytest.fixture(autouse=True)
def no_schedule(monkeypatch):
    monkeypatch.setattr("smmlab.report.history.load.nights_due", lambda *_: None)


def nights(lab, *factors, **options):
    """Each has other firmware than the night before, if smm's count is another."""
    first = len(list(lab.results.glob("*-nightly")))
    for day, factor in enumerate(factors, first):
        add_run(lab, day, {"smm": factor}, firmware=f"f{factor}", **options)


def rises(lab):
    """The day, and the size in percent, of each confirmed alarm."""
    alarms = review(lab).confirmed
    return [(a.since.day - 1, round(100 * a.regressions[0].change, 1)) for a in alarms]


@pytest.mark.parametrize("earlier", [1, 2, 8])
@pytest.mark.parametrize("factor", [1.004, 1.005, 1.5])
def test_a_rise_is_confirmed_on_its_first_night(lab, earlier, factor):
    nights(lab, *[1] * earlier, factor)
    found = check(lab, "--json", status=1)["regressions"]
    assert [(each["factors"]["mode"], each["provisional"]) for each in found] == [
        ("smm", False)
    ] * 2
    assert found[0]["change"] == pytest.approx(factor - 1, abs=0.0005)
    assert found[0]["changed"] == [f"firmware: f1 -> f{factor}"]


def test_the_alarm_has_digits_and_blames_no_machine(lab):
    nights(lab, 1, 1.0052, spread=0)
    text = check(lab, status=1)
    assert "2 cells up to 0.52% worse on vm1 (emulated)" in text
    assert "instructions a request +0.52% (3,200,000 to 3,216,640), ratio to nginx +0.52%" in text
    assert not re.search("slow|machine|time|large drop", text)


@pytest.mark.parametrize("had_nights", [False, True])
def test_the_quick_run_of_up_is_the_first_nights_history(lab, had_nights):
    if had_nights:
        add_run(lab, 0, plan=counted_plan().model_copy(update={"experiment": "other"}))
    add_run(lab, 0.5, night=False, plan=counted_plan(quick=True))
    add_run(lab, 1, {"smm": 1.005}, firmware="two")
    (found,) = check(lab, "--json", status=1)["regressions"]
    assert (found["factors"]["group"], found["by_hand"]) == ("X25519", False)
    assert found["changed"] == ["firmware: one -> two"]


@pytest.mark.parametrize("night", [False, True])
def test_quick_and_full_runs_share_a_series(lab, night):
    add_run(lab, 0, night=night)
    add_run(lab, 1, {"smm": 1.005}, night=night, plan=counted_plan(quick=True))
    assert rises(lab) == [(1, 0.5)]
    assert "3 of 6 series judged" in check(lab, status=1)


@pytest.mark.parametrize("factor", [1.01, 0.99])
def test_a_trial_by_hand_is_judged_against_the_last_night_and_ends_with_the_next(lab, factor):
    nights(lab, 1, 1)
    add_run(lab, 1.5, {"smm": factor}, night=False, plan=counted_plan(quick=True), firmware="try")
    found = check(lab, "--json", status=int(factor > 1))["regressions"]
    assert [each["by_hand"] for each in found] == [True] * (factor > 1)
    nights(lab, 1)
    assert check(lab) == "No regression.\n6 of 6 series judged.\n"


def test_a_trial_does_not_repeat_the_nights_alarm_and_its_acceptance_carries_over(lab):
    nights(lab, 1, 1.005)
    add_run(lab, 1.3, {"smm": 1.005}, night=False, firmware="f1.005")
    assert [each.series.by_hand for each in review(lab).alarms[0].regressions] == [False] * 2
    add_run(lab, 1.5, {"smm": 1.02}, night=False, firmware="f1.02")
    check(lab, *(f"--accept={alarm.id}" for alarm in review(lab).alarms))
    nights(lab, 1.02)
    assert rises(lab) == []


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([1, 1.001, 0.999, 1.001, 1], []),
        ([1, 0.99, 0.99], []),
        ([1, 1.005, 1], []),
        ([1, 1.005, 1.005, 1.001], []),
        ([1, 1.005, 1, 1.005], [(3, 0.5)]),
        ([1, 1.02, 1.005], [(1, 0.5)]),
        ([1, 1.005, 1.01], [(1, 0.5), (2, 0.5)]),
        ([1, 1.005, 1.01, 1.005], [(1, 0.5)]),
        ([1, 0.98, 0.985], [(2, 0.5)]),
        ([1, 1, 1, 0.998, 1.002], [(4, 0.4)]),
        ([1, 1, 1, 1, 1.001, 1.002, 1.003], [(6, 0.3)]),
        ([1, 0.99, 0.98, 0.97, 0.96, 0.95, 0.94, 0.9447], [(7, 0.5)]),
    ],
)
def test_steps_gains_and_recoveries(lab, factors, expected):
    nights(lab, *factors, spread=0)
    assert rises(lab) == expected


def test_accepting_one_step_does_not_accept_the_next(lab):
    for day, factor in enumerate([1, 1.005]):
        add_run(lab, day, {"smm": factor})
    check(lab, "--accept", review(lab).alarms[0].id)
    add_run(lab, 2, {"smm": 1.01})
    assert rises(lab) == [(2, 0.5)]


def busy_night_with_a_rise(lab):
    for day, (firmware, factor, speed) in enumerate([("one", 1, 1)] * 2 + [("two", 1.005, 0.3)]):
        add_run(lab, day, {"smm": factor}, night=False, spread=0, firmware=firmware)
        timed = plan_of(sizes=(1024, 2048, 4096))
        add_night(lab, day, slow(None, speed), timed, facts={"firmware": firmware})


@pytest.mark.parametrize(("accepted", "left"), [(0, "web"), (1, "instructions")])
def test_a_busy_machines_times_neither_hide_nor_accept_a_rise(lab, accepted, left):
    busy_night_with_a_rise(lab)
    text = check(lab, status=1)
    assert "2 cells up to 0.50% worse" in text.splitlines()[0]
    assert "such as the machine" in text
    alarm = review(lab).alarms[accepted]
    still_open = check(lab, "--accept", alarm.id, "--json", status=1)["regressions"]
    assert {each["experiment"] for each in still_open} == {left}


def test_the_first_screen_says_when_the_baseline_fell_too(lab):
    busy_night_with_a_rise(lab)
    top = words(build_report(lab)).partition("serving with the key in SMM")[0]
    assert re.search(r"0\.50% worse [^.]*\. See Trends.* such as the machine\. See Trends", top)


def test_firmware_of_another_night_is_not_blamed(lab):
    for day, (factor, firmware) in enumerate([(1, "one"), (1, "two"), (1.005, "two")]):
        add_run(lab, day, {"smm": factor}, firmware=firmware)
    assert "Nothing that the lab records changed then." in check(lab, status=1)


def test_one_disturbed_repetition_hides_nothing(lab):
    add_run(lab, 0, {"smm": [1, 1, 1.3, 1, 1, 1]})
    add_run(lab, 1, {"smm": [1.2, *[1.005] * 5]})
    assert rises(lab) == [(1, 0.5)]


@pytest.mark.parametrize(("then", "expected"), [(1, []), (1.005, [(2, 0.5)])])
def test_a_disturbed_night_waits_for_the_next(lab, then, expected):
    nights(lab, 1, 1)
    add_run(lab, 2, {"smm": [1.005, 1.005, 1.005, 1.02, 1.05, 1.1]})
    assert check(lab).startswith("Provisional")
    add_run(lab, 3, {"smm": then})
    assert rises(lab) == expected


@pytest.mark.parametrize(
    ("plan", "spread", "factor"),
    [
        (counted_plan(), 0.01, 1.01),
        (counted_plan(concurrency=4), 0.0015, 1.02),
        (counted_plan(concurrency=4, repetitions=1), 0, 1.01),
        (counted_plan(main="instructions_kernel"), 0.001, 1.05),
    ],
)
def test_a_noisy_count_is_judged_as_a_time_is(lab, plan, spread, factor):
    nights(lab, 1, factor, plan=plan, spread=spread)
    assert "Only a large drop would show in 6" in check(lab)
    nights(lab, 3, plan=plan, spread=spread)
    assert "slow" not in check(lab, status=1)


def test_nights_that_differ_by_more_than_their_repetitions_raise_the_bar(lab):
    for day in range(8):
        add_run(lab, day, {"smm": 1 + day % 2 * 0.004})
    assert rises(lab) == []


def test_a_count_of_zero_is_steady(lab):
    usual = dict.fromkeys(COUNTS, 0) | {"smm": 1}
    nights(lab, 1, 1, 1, plan=counted_plan(main="smis"), usual=usual, spread=0)
    assert check(lab) == "No regression.\n6 of 6 series judged.\n"
    build_report(lab)


@pytest.mark.parametrize("change", [{"qemu": "10.0"}, {"openssl": "3.5"}])
def test_qemu_and_openssl_are_named(lab, change):
    add_run(lab, 0)
    add_run(lab, 1, dict.fromkeys(COUNTS, 1.01), **change)
    ((name, version),) = change.items()
    text = check(lab, status=1)
    assert re.search(f"Changed then: {name}: .* -> {version}", text)
    assert "such as OpenSSL or QEMU" in text


def test_a_gain_of_the_baseline_is_no_regression(lab):
    add_run(lab, 0)
    add_run(lab, 1, {"nginx": 0.998, "smm": 1.002})
    add_run(lab, 2, {"nginx": 0.9, "smm": 1.002})
    assert review(lab).alarms == []


def test_a_host_that_cannot_count_is_not_silent(lab):
    for day in range(2):
        add_run(lab, day, host="x200", usual=None)
    assert check(lab, "--json")["silent"] == []


def test_the_trend_shows_half_a_percent_and_each_change_of_firmware(lab):
    for day, firmware in enumerate(["one", "two", "two", "three"]):
        add_run(lab, day, {"smm": 1.005 if day == 3 else 1}, firmware=firmware)
    (charts,) = (each for each in trends.blocks(Selection(lab)) if isinstance(each, Charts))
    plot = charts.charts[0]
    assert plot.new_firmware == [1, 3]
    assert plot.series[-1].points[-1].median == pytest.approx(0.5, abs=0.05)
    assert plot.scale.high - plot.scale.low < 1.5
    page = build_report(lab)
    assert "2026-01-04, vm1: two -> three 2026-01-02, vm1: one -> two" in words(page)
    drawn = next(page.parent.glob("figures/trend-*.svg")).read_text()
    assert drawn.count('id="firmware-') == 2
