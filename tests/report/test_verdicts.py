"""Noise is not called a difference, and a real difference is. benchmarks/verdicts.py has more."""

import json
import random
import re

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.report.analysis.select_studies import latest_studies
from smmlab.report.analysis.statistics import joint_estimate, verdict
from smmlab.report.write_report import build_report
from tests.report.made_up import words
from tests.report.noisy import NoisyLab
from tests.results.fake_runs import fill, new_run


def test_few_quick_reports_show_a_false_difference_and_a_huge_one_is_called(lab):
    noisy = NoisyLab(lab, 1, within="10%")
    assert sum(bool(noisy.report({})) for _ in range(200)) <= 10
    assert noisy.report({"sealed": 0.4}) == ["sealed"] * 6  # to nginx and to inprocess


@pytest.mark.parametrize("sharing", ["all cells", "each cell"])
@pytest.mark.parametrize(("repetitions", "runs"), [(9, 1), (30, 1), (9, 3)])
def test_few_comparisons_show_a_false_difference_and_a_slower_mode_is_found(
    lab, sharing, repetitions, runs
):
    noisy = NoisyLab(lab, 1, repetitions, between=0.03, sharing=sharing)
    assert sum(bool(noisy.compare({}, runs)) for _ in range(40)) <= 2
    called = [set(noisy.compare({"smm": 0.7}, runs)) for _ in range(10)]
    assert called.count({"smm"}) >= 9


def test_a_slower_baseline_does_not_make_the_others_faster(lab):
    assert NoisyLab(lab, 1, 9).compare({"nginx": 0.5}).count("smm") == 0


@pytest.mark.parametrize(
    ("ratios", "said"),
    [
        ([1.01, 1.02, 1.03, 1.05, 1.08, 1.1], "no clear difference"),
        ([0.35, 0.38, 0.4, 0.4, 0.43, 0.5], "lower"),
        ([0, 0, 0, 0, 0.01, 0.02], "lower"),
        ([1e-300, 1, 2, 3, 4, 1e300], "no clear difference"),
        ([0.9] * 19 + [50], "lower"),
    ],
)
def test_one_of_18_ratios(ratios, said):
    assert verdict(joint_estimate(ratios, 18)) == said


def test_the_page_allows_for_every_ratio_shown(lab):
    def rate(cell, repetition):
        return 100 + repetition * (cell["mode"] == "smm")

    folder = fill(fill(new_run(lab, ["a", "b"]), rate, "a"), rate, "b")
    assert [study.judged_among for study in latest_studies(lab)] == [54, 54]
    page = words(build_report(lab, [folder.path.name]))
    assert "faster" not in page
    assert re.search(r"too noisy against nginx \(1\.0\d., 0\.9\d", page)


def measure(lab, host, speed, smm=1, **setup):
    chance = random.Random(f"{host}{speed}")

    def rate(cell, _):
        return speed * (smm if cell["mode"] == "smm" else 1) * chance.gauss(1, 0.003)

    return fill(new_run(lab, [host]), rate, host, **setup).path.name


def verdicts(lab, a, b):
    printed = CliRunner().invoke(smmlab, ["-C", str(lab.root), "compare", a, b, "--json"]).stdout
    cells = json.loads(printed)[0]["cells"]
    for cell in (cell for cell in cells if cell["basis"] != "one run each"):
        includes_one = cell["ratio"]["low"] <= 1 <= cell["ratio"]["high"]
        assert includes_one == (cell["verdict"] == "no clear difference")
    return {(cell["verdict"], cell["basis"]) for cell in cells}


def test_a_run_that_moved_as_a_whole_is_judged_by_the_runs_before_it(lab):
    first, second = measure(lab, "a", 100), measure(lab, "a", 108)
    assert verdicts(lab, first, second) == {("too few repetitions to judge", "one run each")}
    *_, last = (measure(lab, "a", speed) for speed in (97, 104, 101, 95, 103))
    assert verdicts(lab, first, second) == {("no clear difference", "runs")}
    assert verdicts(lab, last, measure(lab, "a", 50)) == {("lower", "runs")}


def test_hosts_need_repeats_of_one_build_each(lab):
    for speed in (100, 101, 102):
        measure(lab, "a", speed)
        measure(lab, "b", 2 * speed)
        measure(lab, "c", 2 * speed, provenance={"firmware": str(speed)})
    assert verdicts(lab, "a", "b") == {("higher", "runs")}
    assert verdicts(lab, "a", "c") == {("too few repetitions to judge", "one run each")}


def test_one_run_each_shows_a_mode_that_fell_behind_the_baseline(lab):
    found = verdicts(lab, measure(lab, "a", 100), measure(lab, "a", 105, smm=0.7))
    assert found == {("lower", "baseline"), ("too few repetitions to judge", "one run each")}
