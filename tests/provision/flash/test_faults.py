"""Faults with the real commands and flashrom. No case may lose what the chip first held."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop, list_in_inventory

slow = pytest.mark.slow

ROM = roms.coreboot(mac=roms.OWN_MAC)
INSTALLED = roms.coreboot(mac=roms.OWN_MAC, files={"fallback/payload": b"older" * 999})
DEAD_ROM = roms.coreboot(files={"fallback/payload": b"never boots"})
DROPPED, REFUSED = "spi_ignorelist=02", "spi_blacklist=02"


def inside(lab, **variables):
    laptop = Laptop(lab, contents=INSTALLED, on=True)
    return laptop.switched(flash_programmer="internal", **variables)


def start_paused(laptop, action):
    laptop.inject(action, "pause")
    command = laptop.lab.command("flash", "--yes", "--rom", laptop.rom_file(ROM))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, text=True, start_new_session=True, **pipes)
    while not (laptop.folder / "paused").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process


def resume(laptop):
    (laptop.folder / "paused").unlink()


def test_a_write_that_flashrom_fails_is_tried_again_and_then_undone(empty_lab):
    laptop = Laptop(empty_lab, on=True).switched()
    laptop.inject("write", DROPPED, REFUSED, "lie", DROPPED)
    said = laptop.flash(ROM, "--yes", status=1)
    assert "the write failed: after 3 tries" in said
    assert (laptop.chip, laptop.writes, laptop.power) == (laptop.original, 5, "off")


@slow
def test_status_shows_a_chip_that_takes_no_write_until_restore(empty_lab):
    laptop = Laptop(empty_lab).switched()
    laptop.inject("write", *[DROPPED] * 6)
    assert "is marked broken" in laptop.flash(ROM, "--yes", status=1)
    status = empty_lab.status("laptop")
    assert (status["state"], laptop.power) == ("broken", "off")
    assert "the write failed" in status["cause"]
    empty_lab.run("restore", "--yes")
    assert (laptop.chip, empty_lab.status("laptop")["state"]) == (laptop.original, "up")


def test_a_rom_that_does_not_boot_is_rolled_back_by_the_rescue_clip(empty_lab):
    laptop = inside(empty_lab, flash_rescue_programmer="dummy")
    assert "is up again" in laptop.flash(DEAD_ROM, "--yes", status=1)
    assert (laptop.chip, laptop.power) == (INSTALLED, "up")


def test_a_t60_under_anothers_clip_is_refused_until_the_user_says_otherwise(empty_lab):
    a, b = laptops = [Laptop(empty_lab, name, "t60") for name in "ab"]
    b.variables["flash_tool"] = a.variables["flash_tool"]
    list_in_inventory(*laptops)
    rom = roms.coreboot("t60", 2)
    a.flash(rom, "--yes", "--limit", "a")
    assert "the lab last saw on a" in a.flash(rom, "--yes", "--limit", "b", status=1)
    assert b.backups == []
    a.flash(rom, "--yes", "--limit", "b", "--clip-on", "b")
    assert b.backups == [rom]


@slow
@pytest.mark.parametrize("mistake", [{"flash_graphics": "nv"}, {"power_exclusive": "maybe"}])
def test_a_mistake_in_one_hosts_variables_stops_the_rest(empty_lab, mistake):
    first, second = Laptop(empty_lab, "a").set(**mistake), Laptop(empty_lab, "b")
    list_in_inventory(first, second)
    assert "not flashed, because a failed first" in first.flash(ROM, "--yes", status=1)
    assert second.events == []


@slow
def test_a_read_holds_the_programmers_lock(empty_lab):
    laptop = Laptop(empty_lab).set()
    process = start_paused(laptop, "read")
    lock = empty_lab.host_state("laptop") / "flash/lock"
    free = subprocess.run(["flock", "--nonblock", lock, "true"]).returncode == 0
    resume(laptop)
    assert (process.wait(), free) == (0, False)


@slow
def test_a_dropped_connection_does_not_interrupt_a_write(empty_lab):
    laptop = inside(empty_lab)
    process = start_paused(laptop, "write")
    os.kill(int((laptop.folder / "connection").read_text()), signal.SIGKILL)
    resume(laptop)
    assert process.wait() == 0, process.stderr.read()
    assert (laptop.chip, laptop.writes) == (ROM, 1)


@slow
def test_ctrl_c_waits_for_the_write_and_its_read_back(empty_lab):
    laptop = Laptop(empty_lab).set()
    process = start_paused(laptop, "write")
    os.killpg(process.pid, signal.SIGINT)
    assert any("A chip is being written" in line for line in process.stderr)
    resume(laptop)
    assert process.wait() == 130
    assert (laptop.chip, laptop.events[-1]) == (ROM, "read by clip while off")


def test_a_killed_controller_leaves_the_write_running_and_the_next_command_finishes(empty_lab):
    laptop = inside(empty_lab)
    process = start_paused(laptop, "write")
    family = [process.pid]
    for pid in family:  # grows as it goes; the detached write is nobody's child
        family += map(int, subprocess.getoutput(f"pgrep -P {pid}").split())
    for pid in family:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()
    record = json.loads((empty_lab.host_state("laptop") / "flash.json").read_text())
    assert record["unconfirmed"]["verified"] is False
    resume(laptop)
    laptop.flash(ROM, "--yes")
    assert (laptop.chip, laptop.writes, laptop.events[-1]) == (ROM, 1, "power on")


@slow
def test_hosts_are_flashed_in_turn_and_the_first_failure_stops_the_rest(empty_lab):
    chips = {name: roms.vendor(mac=f"00:1f:16:0a:0b:0{name}") for name in "abc"}
    laptops = [Laptop(empty_lab, name, contents=chips[name]).switched() for name in "abc"]
    first, second, third = laptops
    list_in_inventory(*laptops)
    second.inject("write", *[DROPPED] * 3)
    assert "not flashed, because b failed first" in first.flash(ROM, "--yes", status=1)
    assert (first.chip[0x3000:], second.chip, third.events) == (ROM[0x3000:], second.original, [])
