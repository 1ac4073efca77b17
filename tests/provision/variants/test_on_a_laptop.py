"""Variants on a laptop in memory, under the real guards of flashing."""

from functools import partial
from types import SimpleNamespace

import pytest

from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.experiment.load import load_experiment
from smmlab.experiment.with_variants import with_variants
from smmlab.firmware.rom.image import Image
from smmlab.measure import host_variants
from smmlab.measure.controls import VariantFailedError
from smmlab.measure.new_run import start_run
from smmlab.provision.variants import install
from smmlab.provision.variants.install import Build, VariantInstaller
from smmlab.results.records import Variant
from smmlab.results.store import run_folder
from tests.provision.flash.in_process import Bench, build, vendor

ROMS = {"default": build(1), "good": build(2), "dead": build(3, payload=b"never boots")}
BUILDS = {name: Build(ASSETS, Image(rom), ASSETS) for name, rom in ROMS.items()}


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    laptop = Bench(Lab(tmp_path / "lab"), monkeypatch).add("t60a", vendor())
    laptop.flash(ROMS["default"])
    laptop.writes = 0
    monkeypatch.setattr(install, "replace_programs", lambda *_: None)
    monkeypatch.setattr(host_variants, "provenance", lambda *_: {"ran": laptop.running.build_id})
    monkeypatch.setattr(host_variants, "read_deployment", lambda _: None)
    monkeypatch.setattr(VariantInstaller, "_build", lambda *_: BUILDS["default"])
    return laptop


def installer_for(laptop, **settings):
    firmware = SimpleNamespace(firmware_source="coreboot", is_stock=False)
    host, clips = laptop._flasher({})._host, laptop.bench.lab.root / "clips"
    installer = VariantInstaller(host, firmware, partial(laptop._flasher, settings), clips)
    installer.build({})
    return installer


def variants_on(laptop, audited):
    lab = laptop.bench.lab
    plan = with_variants(load_experiment("handshake", lab).quick_plans[0], list(ROMS), "trial")
    kept = {"good": Variant(), "dead": Variant()}
    folder = run_folder(lab, start_run(lab, plan, ["t60a"], variants=kept))

    def audit(_, name):
        audited.append((name, laptop.running.data == ROMS[name]))
        return []

    steps = host_variants.VariantSteps(installer_for(laptop), audit, lambda _: None)
    controls = SimpleNamespace(facts=None, restore=lambda: None, start_servers=lambda **_: None)
    host = laptop._flasher({})._host
    return folder, host_variants.HostVariants(host, controls, steps, folder.read_run(), BUILDS)


def test_it_needs_consent_and_is_told_of_the_writes_first(laptop):
    with pytest.raises(UsageError, match=r"(?s)write its chip up to 7 times.*--yes"):
        installer_for(laptop, flash_yes=False).check(BUILDS, 7)
    with pytest.raises(UsageError, match="needs a person"):
        installer_for(laptop, flash_wired=False).check(BUILDS, 7)
    another_board = {**BUILDS, "wrong": Build(ASSETS, Image(build(4, "x200")), ASSETS)}
    with pytest.raises(LabError, match="the ROM is 4 MiB"):
        installer_for(laptop).check(another_board, 7)
    assert "its chip will be written up to 7 times" in laptop.bench.said
    assert laptop.writes == 0
    # A variant of the server alone writes nothing.
    installer_for(laptop, flash_yes=False).check({"a": BUILDS["good"], "b": BUILDS["good"]}, 7)


def test_one_that_does_not_boot_is_rolled_back_and_the_laptop_ends_as_it_was(laptop):
    audited, before = [], laptop.record
    folder, variants = variants_on(laptop, audited)
    with variants.restore_afterwards():
        assert variants.use("good") == {"ran": "2" * 16, "variant": "good"}
        assert folder.read_run().on_variant == ["t60a"]
        with pytest.raises(VariantFailedError, match="does not boot"):
            variants.use("dead")
        assert variants.use("good") is None
        assert laptop.running.data == ROMS["good"]
    assert (laptop.running.data, laptop.record) == (ROMS["default"], before)
    assert audited == [("default", True), ("good", True)]
    assert folder.read_run().on_variant == []
    laptop.restore()
    assert laptop.chip == laptop.original


def test_a_chip_that_fails_is_not_written_again(laptop):
    folder, variants = variants_on(laptop, [])

    def lose_the_clip():
        with variants.restore_afterwards():
            variants.use("good")
            laptop.bench.before_step = lambda step: step == "read"
            variants.use("dead")

    with pytest.raises(LabError) as caught:
        lose_the_clip()
    assert not isinstance(caught.value, VariantFailedError)
    assert (laptop.writes, laptop.chip) == (1, ROMS["good"])
    assert folder.read_run().on_variant == ["t60a"]
