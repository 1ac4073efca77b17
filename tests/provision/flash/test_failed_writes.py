"""What the lab does and says when a write or a boot fails, on laptops in memory."""

import pytest

from smmlab.core.errors import LabError
from tests.provision.flash import roms
from tests.provision.flash.in_process import build, vendor

OLD, NEW = build(1), build(2)
DEAD, MUTE = build(3, payload=b"never boots"), build(3, payload=b"mute enclave")


def inside(bench, **settings):
    return bench.add("a", OLD, flash_programmer="internal", **settings)


def fails(cause, command, *arguments, **settings):
    with pytest.raises(LabError, match=cause) as failure:
        command(*arguments, **settings)
    return str(failure.value)


@pytest.mark.parametrize("wrong_blocks", [[1], [1, 1], [9, 7, 7, 4, 5, 2, 1]])
def test_a_write_is_tried_again_while_that_helps(bench, wrong_blocks):
    laptop = bench.add("a", vendor())
    laptop.write_faults = list(wrong_blocks)
    laptop.flash(NEW)
    assert (laptop.chip, laptop.writes) == (NEW, len(wrong_blocks) + 1)


@pytest.mark.parametrize("wrong_blocks", [[1, 1, 1], range(20, 10, -1)])
def test_after_a_failed_write_the_backup_is_back_and_nothing_boots(bench, wrong_blocks):
    laptop = bench.add("a", vendor())
    laptop.write_faults = [*wrong_blocks, 1]  # the backup needs a second try too
    fails(f"the write failed: after {len(wrong_blocks)} tries", laptop.flash, NEW)
    assert (laptop.chip, laptop.power) == (vendor(), "off")


def test_a_chip_that_takes_no_write_marks_the_host_broken_until_restore(bench):
    laptop = bench.add("a", vendor())
    laptop.write_faults = [1] * 6
    assert "restore --limit a --yes" in fails("is marked broken", laptop.flash, NEW)
    fails("the write failed", laptop.flash, NEW)
    assert (laptop.writes, laptop.power) == (6, "off")
    laptop.restore()
    assert (laptop.chip, laptop.power, laptop.record.broken) == (vendor(), "up", None)


@pytest.mark.parametrize("mended", [True, False])
def test_after_a_failed_write_from_inside_the_host_is_never_rebooted(bench, mended):
    laptop = inside(bench, flash_rescue_programmer="clip")
    laptop.write_faults = [1] * (3 if mended else 6)
    said = fails("the write failed", laptop.flash, NEW)
    assert (laptop.chip == OLD, "Do NOT reboot" in said) == (mended, not mended)
    assert not {"shut down", "power off"} & set(bench.steps)


def test_a_rescue_that_gets_nowhere_leaves_a_half_written_host_on_hold(bench):
    laptop = inside(bench, flash_rescue_programmer="clip")
    laptop.write_faults = [1] * 6
    fails("marked broken", laptop.flash, NEW)
    fails("is on, so", laptop.restore, rescue=True, flash_wired=False)
    assert "half written" in (bench.lab.host_state("a") / "power-hold").read_text()
    laptop.half_written = False  # --rescue gives up the running system on purpose
    laptop.restore(rescue=True)
    assert (laptop.chip, laptop.power) == (OLD, "up")


@pytest.mark.parametrize("programmer", ["clip", "internal"])
@pytest.mark.parametrize(
    ("rom", "cause"), [(DEAD, "come up"), (MUTE, "answer")], ids=["dead", "mute"]
)
def test_a_rom_that_does_not_start_is_rolled_back(bench, programmer, rom, cause):
    laptop = bench.add("a", OLD, flash_programmer=programmer, flash_rescue_programmer="clip")
    assert "is up again" in fails(cause, laptop.flash, rom)
    assert (laptop.chip, laptop.power) == (OLD, "up")


def test_with_no_rescue_programmer_it_is_marked_broken_until_one_is_wired(bench):
    laptop = inside(bench)
    assert "attach a clip" in fails("is marked broken", laptop.flash, DEAD)
    laptop.restore(flash_rescue_programmer="clip")
    assert (laptop.chip, laptop.power) == (OLD, "up")


def test_yes_does_not_vouch_for_a_clip_that_is_needed_later(bench):
    laptop = inside(bench, flash_rescue_programmer="clip", flash_wired=False)
    fails("is marked broken", laptop.flash, DEAD)
    assert "identify" not in bench.steps[bench.steps.index("power on") :]


def test_a_second_bad_rom_does_not_become_the_way_back(bench):
    laptop = bench.add("a", vendor(), on=False, flash_wired=False)
    laptop.flash(DEAD)
    laptop.flash(NEW)
    laptop.restore()
    assert laptop.chip == vendor()


def test_a_blank_read_is_refused_while_a_power_cycle_is_due(bench):
    laptop = bench.add("a", vendor(), on=False, flash_wired=False)
    laptop.flash(OLD)
    laptop.chip = b"\xff" * len(OLD)
    fails("every byte is 0xff", laptop.flash, NEW)
    assert laptop.writes == 1


def test_a_restored_bios_that_stops_at_a_prompt_is_not_rolled_back_to_a_blank_chip(bench):
    stalls = vendor().replace(b"the vendor's", b"never boots ", 1)
    laptop = bench.add("a", stalls, on=False)
    laptop.flash(NEW)
    laptop.chip = b"\xff" * len(NEW)
    fails("It stays on the chip", laptop.restore)
    assert laptop.chip == stalls


def test_a_t60_is_never_rolled_back_from_inside_to_its_vendors_one_bootblock(bench):
    laptop = bench.add("a", vendor(), on=False)
    laptop.flash(MUTE, flash_wired=False)
    laptop.turn_on()
    laptop.write_faults = [1, 1, 1]
    fails("the write failed", laptop.flash, roms.coreboot("t60", 1), flash_programmer="internal")
    assert laptop.chip == MUTE
