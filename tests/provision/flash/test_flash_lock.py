"""Between a locked laptop with a clip, and one that is flashed from inside."""

import pytest

from smmlab.core.errors import LabError
from smmlab.core.files import write_json
from tests.provision.flash import roms
from tests.provision.flash.in_process import MIB, build, vendor

INSIDE = {"flash_programmer": "internal", "flash_rescue_programmer": "clip"}
LOCKED = roms.coreboot(
    "t60",
    MIB["t60"],
    files={
        "smmlab": f"build_id={'1' * 16}\nenclave_hash={'e' * 64}\n".encode(),
        "config": b"CONFIG_BOARD_LENOVO_T60=y\nCONFIG_SMMLAB_FLASH_LOCK=y\n",
    },
)


def test_one_more_flash_by_clip_opens_the_way_from_inside(bench):
    laptop = bench.add("t60a", vendor())
    laptop.flash(LOCKED)
    assert any("you lose flashing from inside" in line for line in bench.said)

    with pytest.raises(LabError, match=r"locks the flash at every boot.*firmware_lock=false"):
        laptop.flash(build(2), **INSIDE)
    assert (laptop.writes, laptop.chip, laptop.power) == (1, LOCKED, "up")

    laptop.flash(build(2))
    laptop.flash(build(3), **INSIDE)
    assert laptop.running.build_id == "3" * 16


def test_the_manifest_tells_of_the_lock_before_the_chip_is_touched(bench):
    laptop = bench.add("t60a", LOCKED)
    manifest = {"build_id": "1" * 16, "config": laptop.running.config}
    write_json(bench.lab.firmware / "t60/manifest.json", manifest)

    with pytest.raises(LabError, match="locks the flash at every boot"):
        laptop.flash(build(2), **INSIDE)
    assert "identify" not in bench.steps


def test_a_rom_that_locks_is_not_written_from_inside(bench):
    laptop = bench.add("t60a", build(2))

    with pytest.raises(LabError, match=r"could not be written from inside again.*--no-lock"):
        laptop.flash(LOCKED, **INSIDE)
    assert laptop.writes == 0


def test_a_locked_laptop_is_restored_by_the_rescue_clip_only(bench):
    laptop = bench.add("t60a", build(2))
    laptop.flash(LOCKED)

    with pytest.raises(LabError, match="only a clip can write it"):
        laptop.restore(**INSIDE)
    laptop.restore(rescue=True, **INSIDE)
    assert laptop.chip == build(2)
