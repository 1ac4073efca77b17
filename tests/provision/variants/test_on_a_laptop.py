"""Variants on a laptop in memory, under the real guards of flashing."""

from functools import partial
from types import SimpleNamespace

import pytest

from smmlab.core.errors import LabError, NotAvailableError, UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.experiment.load import load_experiment
from smmlab.experiment.with_variants import with_variants
from smmlab.firmware.rom.image import Image
from smmlab.firmware.settings import FirmwareSettings
from smmlab.measure import host_variants
from smmlab.measure.controls import VariantFailedError
from smmlab.measure.new_run import start_run
from smmlab.provision.flash.transaction import FlashError
from smmlab.provision.outdated import note_flashed
from smmlab.provision.variants import install
from smmlab.provision.variants.install import (
    Build,
    NotTriedError,
    VariantBuildError,
    VariantInstaller,
)
from smmlab.results.records import Setup, Variant
from smmlab.results.store import run_folder
from tests.provision.flash.in_process import Bench, build, vendor
from tests.results.fake_runs import fill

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
    monkeypatch.setattr(install, "read_facts", lambda _: SimpleNamespace(release="bookworm"))
    return laptop


def installer_for(laptop, **settings):
    firmware = FirmwareSettings(firmware_source="coreboot", firmware_board="t60")
    host, clips = laptop._flasher({})._host, laptop.bench.lab.root / "clips"
    return VariantInstaller(host, firmware, partial(laptop._flasher, settings), clips)


def variants_on(laptop, audited):
    lab = laptop.bench.lab
    plan = with_variants(load_experiment("handshake", lab).quick_plans[0], list(ROMS), "trial")
    kept = {"good": Variant(), "dead": Variant()}
    folder = run_folder(lab, start_run(lab, plan, [laptop.name], variants=kept))

    def audit(_, name):
        audited.append((name, laptop.running.data == ROMS[name]))
        return []

    steps = host_variants.VariantSteps(installer_for(laptop), audit, lambda _: None)
    controls = SimpleNamespace(facts=None, restore=lambda **_: None, start_servers=lambda **_: None)
    host = laptop._flasher({})._host
    return folder, host_variants.HostVariants(host, controls, steps, folder.read_run(), BUILDS)


def test_it_needs_consent_and_is_told_of_the_writes_first(laptop):
    with pytest.raises(UsageError, match=r"(?s)write its chip up to 7 times.*--yes"):
        installer_for(laptop, flash_yes=False).check(BUILDS, 7)
    with pytest.raises(UsageError, match="needs a person"):
        installer_for(laptop, flash_wired=False).check(BUILDS, 7)
    another_board = {**BUILDS, "wrong": Build(ASSETS, Image(build(4, "x200")), ASSETS)}
    with pytest.raises(VariantBuildError, match=r"wrong cannot be built: .*the ROM is 4 MiB"):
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


def test_what_one_laptop_did_not_boot_reaches_no_other(laptop):
    other = laptop.bench.add("t60b", vendor("b"), flash_programmer="t60b")
    other.flash(ROMS["default"])
    with pytest.raises(FlashError):
        installer_for(laptop).install("dead", BUILDS["dead"])
    with pytest.raises(NotTriedError, match="t60a hung or did not boot with it"):
        installer_for(other).install("dead", BUILDS["dead"])
    assert other.writes == 1
    installer_for(other).install("good", BUILDS["good"])
    assert other.chip == ROMS["good"]


def test_after_a_failed_write_other_laptops_only_return_to_the_default(laptop):
    other = laptop.bench.add("t60b", vendor("b"), flash_programmer="t60b")
    installer_for(other).install("good", BUILDS["good"])
    laptop.write_faults = [1] * 9
    with pytest.raises(FlashError):
        installer_for(laptop).install("good", BUILDS["good"])
    with pytest.raises(NotTriedError, match="t60a failed first"):
        installer_for(other).install("dead", BUILDS["dead"])
    installer_for(other).install("default", BUILDS["default"])
    assert other.chip == ROMS["default"]


def test_a_variant_that_a_host_hung_on_is_not_tried_again(laptop):
    installer = installer_for(laptop)
    installer.install("good", BUILDS["good"])
    installer.note_hang()
    installer.install("default", BUILDS["default"])
    with pytest.raises(NotTriedError):
        installer.install("good", BUILDS["good"])
    assert laptop.chip == ROMS["default"]


@pytest.mark.parametrize("then_up", [False, True])
def test_after_a_kill_a_plain_restore_takes_no_variant(laptop, then_up):
    installer = installer_for(laptop)
    installer.install("good", BUILDS["good"])
    if then_up:
        laptop.flash(ROMS["default"])
        note_flashed(installer._host, None, None, own=False)
    laptop.restore()
    assert laptop.chip == laptop.original


def test_a_variant_that_was_measured_before_an_interruption_is_still_audited(laptop):
    audited = []
    folder, variants = variants_on(laptop, audited)
    fill(folder, lambda cell, _: ("invalid", "no boot") if cell["variant"] == "dead" else 1, "t60a")
    with variants.restore_afterwards():
        pass
    assert audited == [("default", True), ("good", True)]
    assert laptop.chip == ROMS["default"]


def test_a_run_is_not_resumed_with_another_default(laptop):
    folder, _ = variants_on(laptop, [])
    place = {"host": "t60a", "load_host": "t60a", "platform": "T60", "emulated": False}
    folder.add_setup(Setup(**place, provenance={"firmware": f"smmlab-{'1' * 16}"}))
    with pytest.raises(UsageError, match="no longer give the build that it began on"):
        installer_for(laptop).require_same_default(folder.read_run())


def test_a_laptop_that_could_not_be_rolled_back_gets_no_other_coreboot(laptop, monkeypatch):
    monkeypatch.setattr(VariantInstaller, "_build", lambda *_: BUILDS["default"])
    mine = {"mine": Variant(coreboot_options=["CONFIG_DEBUG_SMI=y"])}
    inside = partial(installer_for, laptop, flash_programmer="internal")
    assert isinstance(inside().build(mine)["mine"], NotAvailableError)
    assert isinstance(inside(flash_rescue_programmer="clip").build(mine)["mine"], Build)
