"""The factor `variant` through the real runner and analysis, with a file for the firmware."""

import pytest

from smmlab.core.errors import HostLostError, UsageError
from smmlab.experiment.load import load_experiment
from smmlab.measure.controls import VariantFailedError
from smmlab.measure.new_run import start_run
from smmlab.report.analysis.select_studies import studies_of
from smmlab.results.records import Variant
from smmlab.results.store import run_folder

SCORES = {"default": 100, "slow": 50, "fast": 200}


class Chip:
    def __init__(self, rig, levels):
        self.rig, self.file, self.version, self.writes_left = rig, rig.folder / "chip", "1", 99
        (rig.lab.experiments / "trial.yml").write_text(f"""
            tool:
              command: cat {self.file}
              metrics: {{score: {{pattern: '(\\d+)', unit: '1', better: higher}}}}
            factors: {{variant: [{", ".join(levels)}]}}
            baseline: {levels[0]}
            repetitions: 6
        """)
        (plan,) = load_experiment("trial", rig.lab).full_plans
        kept = {name: Variant() for name in levels if name != "default"}
        rig.run_id = start_run(rig.lab, plan, ["here"], seed=1, variants=kept)
        rig.stored = run_folder(rig.lab, rig.run_id)

    def measure(self):
        self.holds = "default"
        self.file.write_text("100")
        return self.rig.measure(use_variant=self.use, provenance={"firmware": "default 1"})

    def use(self, name):
        if name == self.holds:
            return None
        self.writes_left -= 1
        if self.writes_left < 0:
            raise HostLostError("it is gone")
        if name not in SCORES:
            raise VariantFailedError("this variant does not boot")
        self.holds = name
        self.file.write_text(str(SCORES[name]))
        if name == "default":
            return {"firmware": "default 1"}
        return {"firmware": f"{name} {self.version}", "variant": name}


@pytest.mark.parametrize("levels", [["default", "dead", "slow"], ["slow", "fast", "dead"]])
def test_each_sample_names_the_firmware_that_ran_and_a_dead_one_stops_no_other(rig, levels):
    outcome = Chip(rig, levels).measure()
    assert (outcome.valid, outcome.invalid) == (12, 6)
    setups = rig.stored.read_run().setups
    for sample in rig.samples():
        name, firmware = sample.factors["variant"], setups[sample.setup].provenance.get("firmware")
        if name == "dead":
            assert (firmware, sample.reason) == (None, "this variant does not boot")
        else:
            assert (firmware, sample.metrics["score"]) == (f"{name} 1", SCORES[name])
    (study,) = studies_of(rig.lab, [rig.run_id])
    other = next(name for name in levels[1:] if name != "dead")
    assert study.ratio({"variant": other}).median == SCORES[other] / SCORES[levels[0]]
    assert [loss for loss, _ in study.readings.lost.values()] == ["invalid"] * 6
    assert study.setup.provenance["firmware"] == "default 1"


def test_a_resumed_run_refuses_a_variant_whose_build_has_changed(rig):
    chip = Chip(rig, ["default", "slow"])
    chip.writes_left = 2
    with pytest.raises(HostLostError):
        chip.measure()
    chip.writes_left, chip.version = 99, "2"
    with pytest.raises(UsageError, match="firmware was slow 1 and is now slow 2"):
        chip.measure()
    chip.version = "1"
    assert chip.measure().valid == len(rig.samples()) == 12


def test_a_build_that_changes_within_one_variant_is_never_pooled(rig):
    chip = Chip(rig, ["default", "slow"])
    usual = chip.use

    def use(name):
        chip.version = "2" if len(rig.samples()) > 4 else "1"
        return usual(name)

    chip.use = use
    chip.measure()
    (study,) = studies_of(rig.lab, [rig.run_id])
    assert [len(study.values({"variant": name})) for name in ("default", "slow")] == [6, 4]
    assert [loss for loss, _ in study.readings.lost.values()] == ["set aside"] * 2
