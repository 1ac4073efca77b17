"""Variants in the report, the terminal and the history."""

from datetime import UTC, datetime

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.experiment.with_variants import with_modes, with_variants
from smmlab.measure.new_run import start_run
from smmlab.report.analysis.answers import host_answers
from smmlab.report.analysis.selection import Selection
from smmlab.report.history.alarms import review
from smmlab.report.terminal.variants import variants_json
from smmlab.report.text.alarm_wording import details
from smmlab.report.text.problems import alarms
from smmlab.report.write_report import build_report
from smmlab.results.audits import Audit, VariantAudit
from smmlab.results.inspections import read_inspections, store_inspection
from smmlab.results.records import Sample, Setup, Variant
from smmlab.results.store import run_folder
from tests.report.counted import count, counted_run
from tests.report.history.counted import add_run
from tests.report.made_up import audit, words

FUNCTIONS = {
    "default": {"multiply": 600_000, "check": 70_000, "steady": 200_000, "cheap": 900},
    "mine": {"multiply": 610_000, "steady": 200_050, "other_cheap": 800},
}


def variant_run(lab, total):
    (plan,) = load_experiment("instructions", Lab(lab.root / "absent")).quick_plans
    plan = with_variants(with_modes(plan, ["smm"]), ["default", "mine"], "trial")
    folder = run_folder(lab, start_run(lab, plan, ["vm1"], variants={"mine": Variant()}))
    for cell in plan.cells:
        name = cell["variant"]
        manifest = {"inspection": {"handler_bytes": 51_000 if name == "default" else 48_500}}
        provenance = {"firmware": f"build of {name}", "firmware_manifest": manifest}
        place = {"host": "vm1", "load_host": "vm1", "platform": "q35-tcg", "emulated": True}
        setup = folder.add_setup(Setup(**place, provenance={**provenance, "variant": name}))
        value = 1_000_000 if name == "default" else total
        for repetition in range(1, 7):
            taken = {"time": datetime.now(UTC), "host": "vm1", "setup": setup, "status": "valid"}
            metrics = {"instructions": value + repetition, "instructions_smm": 900_000}
            found = {"metrics": metrics, "evidence": {"functions": {"handler": FUNCTIONS[name]}}}
            folder.add_sample(Sample(**taken, **found, repetition=repetition, factors=cell))
    return folder.path.name


def test_a_faster_build_that_leaks_is_seen_and_is_not_taken_for_the_hosts_own(tmp_path):
    lab = Lab(tmp_path)
    usual = count(counted_run(lab), provenance={"firmware": "build of default"}).path.name
    audit(lab, usual, "vm1", firmware="build of default")
    run = variant_run(lab, 940_000)
    audit(Lab(tmp_path / "other"), run, "vm1", leak=("smm", "root"), firmware="build of mine")
    ((_, leaky),) = read_inspections(Lab(tmp_path / "other"), Audit)
    store_inspection(lab, run, VariantAudit(**dict(leaky), run=run, variant="mine"))

    (shown,) = variants_json(Selection(lab, [run]))
    (cell,) = shown["cells"]
    assert (round(cell["ratio"]["median"], 4), cell["outcome"]) == (0.94, "better")
    changed = [(each["name"], each["before"], each["after"]) for each in cell["functions"]]
    assert changed == [("check", 70_000, None), ("multiply", 600_000, 610_000)]
    page = words(build_report(lab))
    assert "default build of default 51,000 B not audited" in page
    assert "mine build of mine 48,500 B LEAKED" in page
    (warning,) = [each.text for each in alarms(Selection(lab), []) if "Audit" in each.text]
    assert "with mine: " in warning

    (answer,) = host_answers(Selection(lab))
    assert (answer.cost.study.run.id, answer.audit.run, answer.is_outdated) == (usual, usual, False)


def test_counts_that_differ_as_two_boots_may_are_no_difference(tmp_path):
    (shown,) = variants_json(Selection(Lab(tmp_path), [variant_run(Lab(tmp_path), 1_001_000)]))
    assert shown["cells"][0]["outcome"] is None


def test_an_alarm_gives_the_bisect_line_only_for_another_commits_build(tmp_path):
    def lines(name, commit, firmware):
        lab = Lab(tmp_path / name)
        slower = add_run(lab, 1, {"smm": 1.02}, firmware=firmware)
        for run, own in ((add_run(lab, 0), "a" * 40), (slower, commit)):
            run_folder(lab, run.id).write_run(run.model_copy(update={"commit": own}))
        (alarm,) = review(lab).alarms
        return [line for line in details(alarm) if "bisect" in line]

    command = f"smmlab bisect {'a' * 12} {'b' * 12} instructions --mode smm --limit vm1"
    assert lines("rebuilt", "b" * 40, "two") == [f"To find the commit: {command}"]
    assert not lines("same build", "b" * 40, "one")
    assert not lines("edited", "b" * 40 + "-dirty", "two")
