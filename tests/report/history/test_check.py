import random

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.report.history import alarms
from smmlab.report.history.load import read_history
from smmlab.report.history.regressions import find_regressions
from smmlab.report.history.series import Series
from smmlab.report.write_report import build_report
from smmlab.results.nights import Night, Verdict
from smmlab.results.records import Imported
from tests.report.history.made_up import FIRST, add_night, as_nightly, check, plan_of, slow, steady
from tests.report.made_up import MARKUP, words


def test_a_slower_enclave_is_provisional_then_confirmed_then_accepted(lab):
    steady(lab)
    assert check(lab) == "No regression.\n3 of 3 series judged.\n"
    first = add_night(lab, 20, slow("smm", 0.9), facts={"firmware": "two"})
    (found,) = check(lab, "--json")["regressions"]
    assert found["change"] == pytest.approx(-0.1, abs=0.03)
    assert found["ratio_change"] == pytest.approx(-0.1, abs=0.04)
    stated = {
        "host": "vm1",
        "experiment": "web",
        "metric": "rate",
        "factors": {"mode": "smm", "size": 1024},
        "since": "2026-01-21T02:30:00Z",
        "run": first.id,
        "changed": ["firmware: one -> two"],
    }
    assert found.items() >= (stated | {"provisional": True}).items()

    add_night(lab, 21, slow("smm", 0.9), facts={"firmware": "two"})
    (again,) = check(lab, "--json", status=1)["regressions"]
    assert again.items() >= (stated | {"provisional": False, "alarm": found["alarm"]}).items()
    text = check(lab, status=1)
    assert "vm1 (emulated) since 2026-01-21 02:30 UTC" in text
    assert "a slow machine alone does not explain it" in text
    assert "Changed then: firmware: one -> two" in text
    page = build_report(lab)
    assert f"Regression {found['alarm']}:" in words(page).partition("Emulated figures")[0]
    assert (page.parent / "figures/trend-web-vm1-1-kib.svg").read_text().count("-step") == 1

    with pytest.raises(UsageError, match=f"The open ones: {found['alarm']}"):
        check(lab, "--accept", "nonesuch")
    assert check(lab, "--accept", found["alarm"], "--note", MARKUP, "--json")["regressions"] == []
    for number in range(22, 28):
        add_night(lab, number, slow("smm", 0.9), facts={"firmware": "two"})
    assert len(check(lab, "--json")["accepted"]) == 1
    for number in (28, 29):
        add_night(lab, number, slow("smm", 0.8), facts={"firmware": "two"})
    assert [r["since"][:10] for r in check(lab, "--json", status=1)["regressions"]] == [
        "2026-01-29"
    ]


def test_a_slow_machine_is_one_alarm_that_says_so(lab):
    options = {"hosts": ("a", "b"), "plan": plan_of(sizes=(1, 2))}
    steady(lab, **options)
    for number in (20, 21):
        add_night(lab, number, slow(None, 0.8), **options)
    text = check(lab, status=1)
    assert text.count("Regression") == 1
    assert "12 cells up to 2" in text
    assert "The baseline, nginx, got worse too and no ratio did" in text
    assert "Nothing that the lab records changed then." in text


def test_the_ratio_finds_a_slower_enclave_on_a_machine_that_is_never_the_same(lab):
    chance = random.Random(1)
    for number in range(30):
        speed, level = chance.lognormvariate(0, 0.2), slow("smm", 0.9 if number >= 28 else 1)
        add_night(lab, number, lambda *at, speed=speed, level=level: speed * level(*at))
    (found,) = check(lab, "--json", status=1)["regressions"]
    assert (found["factors"]["mode"], found["only_in_ratio"]) == ("smm", True)
    assert found["change"] == pytest.approx(-0.1, abs=0.03)


@pytest.mark.parametrize("nights", [1, 2, 8])
@pytest.mark.parametrize("mode", ["nginx", "smm", None])
def test_no_gain_is_a_regression_not_even_the_baselines(lab, mode, nights):
    steady(lab)
    for number in range(20, 20 + nights):
        add_night(lab, number, slow(mode, 1.2))
    assert check(lab, "--json")["regressions"] == []


@pytest.mark.parametrize("smm", [100, 110])
def test_nor_is_gaining_less_than_the_others(lab, smm):
    steady(lab)
    for number in (20, 21):
        add_night(lab, number, lambda _, cell: smm if cell["mode"] == "smm" else 130)
    assert check(lab, "--json")["regressions"] == []


def test_accepting_a_small_step_does_not_cover_a_large_one(lab):
    steady(lab)
    add_night(lab, 20, slow("smm", 0.93))
    check(lab, "--accept", check(lab, "--json")["regressions"][0]["alarm"])
    for number in range(21, 26):
        add_night(lab, number, slow("smm", 0.5))
    assert min(each["change"] for each in check(lab, "--json", status=1)["regressions"]) < -0.45


def test_a_cell_or_host_that_has_gone_quiet_is_not_called_well(lab):
    steady(lab, hosts=("a", "b", "c"))
    for number in range(20, 24):
        add_night(lab, number, lambda _, cell: None if cell["mode"] == "smm" else 100, hosts=("a",))
        add_night(lab, number + 0.01, lambda *_: 100, hosts=("b",))
    found = check(lab, "--json", status=1)
    assert [(each["host"], each["cells"]) for each in found["silent"]] == [("a", "smm, 1 KiB")]
    assert sorted(each["host"] for each in found["not_judged"] if each["stale"]) == list("accc")
    assert "5 of 9 series judged" in check(lab, status=1)


@pytest.mark.parametrize(("factor", "status"), [(1.2, 1), (0.8, 0)])
def test_for_a_time_more_is_worse(lab, factor, status):
    plan = plan_of(better="lower")
    steady(lab, plan=plan)
    for number in (20, 21):
        add_night(lab, number, slow("smm", factor), plan)
    changes = [each["change"] for each in check(lab, "--json", status=status)["regressions"]]
    assert changes == [pytest.approx(0.2, abs=0.03)] * status


def test_two_causes_are_two_alarms(lab):
    steady(lab)
    for number in range(20, 30):
        levels = {"nginx": 100, "process": 80, "smm": 80 if number >= 26 else 100}
        add_night(lab, number, lambda _, cell, levels=levels: levels[cell["mode"]])
    assert len({r["alarm"] for r in check(lab, "--json", status=1)["regressions"]}) == 2


def test_too_little_history_is_said_and_not_called_health(lab):
    steady(lab, 1)
    assert check(lab).splitlines() == [
        "0 of 3 series judged.",
        "Too little history for 3: a series needs two nights.",
    ]
    add_night(lab, 1, slow("smm", 1))
    assert "Only a large drop would show in 3, with fewer than 7 nights." in check(lab)


@pytest.mark.parametrize("factor", [0.5, 1 / 36])
def test_a_large_drop_on_the_second_night_is_one_alarm_from_then_on(lab, factor):
    steady(lab, 1)
    names = set()
    for number in range(1, 10):
        add_night(lab, number, slow("smm", factor))
        (found,) = check(lab, "--json", status=1)["regressions"]
        assert (found["factors"]["mode"], found["since"][:10]) == ("smm", "2026-01-02")
        assert [found["change"], found["ratio_change"]] == pytest.approx([factor - 1] * 2, abs=0.03)
        names.add(found["alarm"])
    check(lab, "--accept", *names)
    add_night(lab, 10, slow("smm", factor / 2))
    assert check(lab, "--json", status=1)["regressions"][0]["since"][:10] == "2026-01-11"


def test_a_young_lab_tells_a_slow_machine_and_a_faster_baseline_from_a_slow_mode(lab):
    steady(lab, 2)
    add_night(lab, 2, slow("nginx", 3))
    assert check(lab, "--json")["regressions"] == []
    add_night(lab, 3, slow(None, 1))
    add_night(lab, 4, slow(None, 0.3))
    assert "The baseline, nginx, got worse too and no ratio did" in check(lab, status=1)


def test_silence_is_a_problem(lab, today):
    today(10)
    for run in steady(lab, 8):
        as_nightly(lab, run)
    as_nightly(lab, add_night(lab, 8, lambda *_: None))
    assert "vm1 gave no valid samples in 20260109T023000Z-web: it refused" in check(lab, status=1)
    dead = Verdict(stage="converge", host="vm2", status="failed", detail="it did not boot")
    as_nightly(lab, add_night(lab, 9, lambda *_: 100), verdicts=[dead])
    assert [each["host"] for each in check(lab, "--json", status=1)["silent"]] == ["vm2"]


def test_other_labs_stay_out(lab, today):
    today(21)
    for run in steady(lab):
        as_nightly(lab, run)
    foreign = Imported(source="bundle", label="theirs", foreign=True)
    for number in (20, 21):
        add_night(lab, number + 0.5, slow("smm", 0.5), imported=foreign)
    assert check(lab, "--json")["regressions"] == []
    today(23)
    for number in (22, 23):
        as_nightly(lab, add_night(lab, number, slow("smm", 0.5)), commit=f"{number}" * 20)
    assert check(lab, "--json", status=1)["regressions"][0]["since"][:10] == "2026-01-23"


def test_an_imported_table_is_history(lab):
    lab.root.mkdir()
    lab.inventory.touch()
    chance = random.Random(1)
    rows = [
        f"n{day},2026-01-{day:02}T02:00:00Z,x,p,handshake,{n},requests_per_second,"
        f"{chance.gauss(95 if day > 28 else 100, 1)},1/s,true,smm,1024\n"
        for day in range(1, 31)
        for n in (1, 2, 3)
    ]
    header = "run,time,host,platform,experiment,repetition,metric,value,unit,valid,mode,size\n"
    (lab.root / "old.csv").write_text(header + "".join(rows))
    CliRunner().invoke(smmlab, ["-C", str(lab.root), "import", str(lab.root / "old.csv")])
    (found,) = check(lab, "--json", status=1)["regressions"]
    assert (found["factors"], found["since"]) == (
        {"mode": "smm", "size": 1024},
        "2026-01-29T02:00:00Z",
    )


def notifications_of_a_steady_lab(folder):
    """Of 50 cells and their 40 ratios, checked on each of its first 30 nights."""
    lab, notified, count = Lab(folder), [], 0
    steady(lab, 30, plan=plan_of(list("abcde"), range(1, 11)))
    whole = read_history(lab, []).series
    for nights in range(1, 31):
        so_far = [Series(s.host, s.cell, s.relative, s.points[:nights]) for s in whole]
        found = [alarms.Alarm(group) for group in alarms._by_cause(find_regressions(so_far))]
        night = Night(id="n", started=FIRST, lab="", smmlab="0", notified=notified)
        new = alarms.Review(so_far, found, [], [], [night]).unannounced
        notified += [mark for alarm in new for mark in alarm.marks]
        count += bool(new)
    return count


def test_a_steady_lab_notifies_at_most_once_in_30_nights(tmp_path):
    assert notifications_of_a_steady_lab(tmp_path / "lab") <= 1


@pytest.mark.slow
def test_and_so_do_many_on_average(tmp_path):
    counts = [notifications_of_a_steady_lab(tmp_path / f"lab{n}") for n in range(40)]
    print(sorted(counts))
    assert sum(counts) / len(counts) <= 0.5
