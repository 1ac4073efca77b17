"""Nights that stop, runs by hand beside them, and a clock that was once ahead."""

import pytest
from click.testing import CliRunner

from smmlab.ansible.playbook import new_log
from smmlab.cli import smmlab
from smmlab.report.analysis.selection import Selection
from smmlab.report.history.alarms import review
from smmlab.report.write_report import build_report
from smmlab.results.nights import Mark, Verdict
from smmlab.results.raw_output import tidy_raw_output
from smmlab.results.schedule import store_schedule
from tests.report.history.made_up import add_night, as_nightly, check, slow, steady

AHEAD = 3650
DEAD = Verdict(stage="converge", host="vm1", status="failed", detail="it did not boot")


def nightly(lab, numbers, factor=1):
    runs = [add_night(lab, number, slow("smm", factor)) for number in numbers]
    for run in runs:
        as_nightly(lab, run)
    return runs


@pytest.mark.parametrize("interval", [1, 7])
def test_nights_that_have_stopped_are_not_called_well(lab, today, interval):
    nightly(lab, range(0, 4 * interval, interval))
    today(5 * interval)
    assert "No regression" in check(lab)
    today(6 * interval)
    text = check(lab, status=1)
    assert "No night has run since 2026-01-" in text
    assert "No regression" not in text
    assert all(each["stale"] for each in check(lab, "--json", status=1)["not_judged"])


@pytest.mark.parametrize("numbers", [[0], [0, 0.01, 0.03], [0, 1.3, 4.7]])
def test_trials_by_hand_are_no_schedule(lab, today, numbers):
    nightly(lab, numbers)
    today(100)
    assert check(lab, "--json")["no_night_since"] is None


def test_an_uninstalled_schedule_is_not_awaited_until_nights_return(lab, today):
    nightly(lab, range(4))
    today(50)
    CliRunner().invoke(smmlab, ["-C", str(lab.root), "nightly", "--uninstall"])
    today(100)
    check(lab)
    nightly(lab, range(60, 63))
    assert check(lab, "--json", status=1)["no_night_since"] == "2026-03-04T02:30:00Z"


def test_a_timer_that_never_fired_is_noticed(lab, today):
    today(0)
    store_schedule(lab, installed=True)
    today(2)
    check(lab)
    today(3)
    check(lab, status=1)


def test_runs_by_hand_after_a_trial_continue_those_before_it(lab):
    steady(lab, 3)
    nightly(lab, [3])
    add_night(lab, 4, slow("smm", 1 / 36))
    (found,) = check(lab, "--json", status=1)["regressions"]
    assert (found["by_hand"], found["since"][:10]) == (True, "2026-01-05")
    nightly(lab, [5.3, 6.7])
    assert "web by hand, vm1 (emulated), smm" in check(lab, status=1)
    figures = {path.name for path in build_report(lab).parent.glob("figures/trend*kib.svg")}
    assert figures == {"trend-web-vm1-1-kib.svg", "trend-web-by-hand-vm1-1-kib.svg"}


def test_a_trial_on_another_host_hides_no_open_alarm(lab):
    steady(lab, 3)
    add_night(lab, 3, slow("smm", 0.1))
    as_nightly(lab, add_night(lab, 4, slow("smm", 1), hosts=("vm2",)))
    check(lab, status=1)


def test_a_run_by_hand_outdates_a_failed_trial_and_may_be_silent_itself(lab):
    as_nightly(lab, add_night(lab, 0, lambda *_: None), verdicts=[DEAD])
    add_night(lab, 1, slow("smm", 1))
    check(lab)
    run = add_night(lab, 2, lambda *_: None)
    assert [each["run"] for each in check(lab, "--json", status=1)["silent"]] == [run.id]


def test_a_night_dated_in_the_future_hides_nothing(lab, today):
    today(4)
    nightly(lab, range(3))
    future = add_night(lab, AHEAD, slow("smm", 1))
    told = Mark(host="vm1", since=future.started, changes=(), size=0.9)
    as_nightly(lab, future, verdicts=[DEAD], notified=[told])
    (real,) = nightly(lab, [3], 0.3)
    found = check(lab, "--json", status=1)
    assert [each["run"] for each in found["regressions"]] == [real.id]
    assert (found["silent"], found["not_judged"], found["misdated"]) == ([], [], [future.id])
    assert review(lab).unannounced
    shown = Selection(lab)
    assert ([study.run.id for study in shown.studies], shown.newest) == ([real.id], real.started)
    today(30)
    assert check(lab, "--json", status=1)["no_night_since"] == "2026-01-04T02:30:00Z"


def test_a_clock_that_is_ahead_prunes_nothing_early(lab, today):
    folders = [lab.results / add_night(lab, n, slow("smm", 1)).id for n in (0, 40, AHEAD)]
    for folder in folders:
        (folder / "raw").mkdir()
        (folder / "raw/a.txt").write_text("output")
    today(AHEAD)
    assert tidy_raw_output(lab, 7, 30) == "raw output compressed in 1 run and pruned in 1"
    today(41)
    assert tidy_raw_output(lab, 7, 30) == "raw output compressed in 1 run and pruned in 0"
    assert [(folder / "raw.zip").exists() for folder in folders] == [False, True, True]


def test_logs_dated_in_the_future_do_not_push_out_real_ones(lab):
    real = new_log(lab, "up")
    real.touch()
    for number in range(500):
        (lab.logs / f"21360101T000000Z-{number}.log").touch()
    new_log(lab, "run")
    assert real.exists()
