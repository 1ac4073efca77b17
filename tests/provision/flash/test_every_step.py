"""Each step of a flash or a restore fails in turn, or the controller is killed there.

The laptops of in_process.py assert at every step that a chip is written only with a backup, is
never clipped while powered, and is never booted half written.
"""

import shutil
from contextlib import suppress

import pytest

from smmlab.core.errors import LabError
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash import backups
from tests.provision.flash.in_process import Killed, build, vendor

OLD, NEW = build(1), build(2)
INSIDE = {"flash_programmer": "internal", "flash_rescue_programmer": "clip"}
STORIES = {
    "first flash": (vendor(), NEW, {}, []),
    "from inside": (OLD, NEW, INSIDE, []),
    "write that fails": (vendor(), NEW, {}, [1, 1, 1]),
    "write that fails from inside": (OLD, NEW, INSIDE, [1, 1, 1]),
    "dead ROM": (vendor(), build(3, payload=b"never boots"), {}, []),
    "dead ROM and a rescue": (OLD, build(3, payload=b"never boots"), INSIDE, []),
    "mute enclave from inside": (OLD, build(3, payload=b"mute enclave"), INSIDE, []),
}


def fails_once(steps, at):
    return len(steps) == at + 1


def keeps_failing(steps, at):
    return len(steps) > at and steps[-1] == steps[at]


def killed(steps, at):
    if len(steps) > at:
        raise Killed


def each_step_in_turn(bench, prepare, command, fault):
    """Yields the laptop after `command` has met the fault, once for each of its steps."""

    def attempt(before_step):
        for folder in (bench.lab.root, backups.second_copies(bench.lab)):
            shutil.rmtree(folder, ignore_errors=True)
        bench.clip_on = None
        laptop = prepare()
        bench.steps, bench.before_step = [], before_step
        with suppress(LabError, OSError, Killed):
            command(laptop)
        bench.before_step, laptop.write_faults = lambda _: None, []
        return laptop

    attempt(lambda _: None)
    steps = bench.steps
    assert {"read", "record", "hold", "finish the write", "release"} <= set(steps)
    for at, name in enumerate(steps):
        print(f"step {at}: {name}")
        yield attempt(lambda _, at=at: fault(bench.steps, at))


def assert_nothing_is_lost(laptop):
    assert laptop.original in [laptop.chip, *laptop.backups]
    if laptop.half_written:
        assert not laptop.record.unconfirmed.verified
        assert (laptop.bench.lab.host_state(laptop.name) / "power-hold").exists()


def assert_runs(laptop, rom):
    assert (laptop.chip == rom, laptop.running == Image(rom), laptop.power) == (True, True, "up")
    assert (laptop.record.unconfirmed, laptop.record.broken) == (None, None)
    assert not (laptop.bench.lab.host_state(laptop.name) / "power-hold").exists()


@pytest.mark.parametrize("fault", [fails_once, keeps_failing, killed])
@pytest.mark.parametrize("story", STORIES)
def test_after_a_fault_in_a_flash_restore_brings_the_first_firmware_back(bench, story, fault):
    original, rom, settings, write_faults = STORIES[story]

    def prepare():
        laptop = bench.add("a", original, **settings)
        laptop.write_faults = list(write_faults)
        return laptop

    for laptop in each_step_in_turn(bench, prepare, lambda laptop: laptop.flash(rom), fault):
        assert_nothing_is_lost(laptop)
        if laptop.backups:
            laptop.restore()
            assert_runs(laptop, original)
        else:
            assert laptop.writes == 0


@pytest.mark.parametrize("story", STORIES)
def test_after_a_kill_the_next_flash_finishes_and_the_way_back_is_kept(bench, story):
    original, rom, settings, write_faults = STORIES[story]

    def prepare():
        laptop = bench.add("a", original, **settings)
        laptop.write_faults = list(write_faults)
        return laptop

    for laptop in each_step_in_turn(bench, prepare, lambda laptop: laptop.flash(rom), killed):
        assert_nothing_is_lost(laptop)
        if settings and laptop.power != "up":  # only `restore` takes the rescue programmer
            laptop.restore()
        laptop.flash(NEW)
        assert_runs(laptop, NEW)
        # A ROM that has booted may be the way back, though its enclave was mute.
        ways_back = [original, rom] if b"mute enclave" in rom else [original]
        assert (bench.lab.backups / "a" / laptop.record.fallback).read_bytes() in ways_back


@pytest.mark.parametrize(
    ("record", "fault"),
    [("whole", keeps_failing), ("whole", killed), ("damaged", killed), ("cleaned", killed)],
)
def test_after_a_fault_in_a_restore_the_next_one_finishes(bench, record, fault):
    def prepare():
        laptop = bench.add("a", vendor())
        laptop.flash(NEW)
        if record == "damaged":
            (bench.lab.host_state("a") / "flash.json").write_text("{")
        if record == "cleaned":
            shutil.rmtree(bench.lab.root)
        return laptop

    for laptop in each_step_in_turn(bench, prepare, lambda laptop: laptop.restore(), fault):
        laptop.restore()
        assert_runs(laptop, vendor())
