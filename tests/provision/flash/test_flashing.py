"""Flashing that goes well, through the real roles and flashrom's dummy chips."""

import os
import pty
import subprocess
import termios
import time

import pytest

from smmlab.firmware.rom.gbe import gbe_region, mac_address
from smmlab.firmware.rom.image import Image
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop

ROM = roms.coreboot()


def test_a_first_flash_by_clip_keeps_the_mac_and_says_what_is_lost(empty_lab):
    laptop = Laptop(empty_lab).set()
    said = laptop.flash(ROM, "--yes")
    assert "a power cycle is due" in said
    for loss in ("the vendor's BIOS", "the TPM", "the picture at boot"):
        assert said.index(loss) < said.index("writing;")
    assert laptop.chip == ROM[:0x1000] + gbe_region(laptop.original) + ROM[0x3000:]
    assert mac_address(laptop.chip) == roms.OWN_MAC
    assert laptop.backups == [laptop.original]
    steps = [event.split()[0] for event in laptop.events if not event.startswith("probe")]
    assert steps == ["read", "read", "write", "read"]

    assert "already holds" in laptop.flash(ROM, "--yes")
    assert laptop.writes == 1

    git = ["git", "-C", empty_lab.root]
    for command in (["init"], ["add", "."], ["clean", "-fdx"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    assert not empty_lab.backups.exists()
    assert not empty_lab.state.exists()
    assert "vendor firmware, 8 MiB, MAC 00:1f" in empty_lab.run("restore", "--list").stdout
    empty_lab.run("restore", "--yes")
    assert laptop.chip == laptop.original
    assert all(path.stat().st_mode & 0o222 == 0 for path in empty_lab.backups.rglob("*.rom"))


def test_a_laptop_is_written_only_with_consent_and_check_touches_nothing(empty_lab):
    laptop = Laptop(empty_lab, on=True).switched()
    assert "Add --yes" in laptop.flash(ROM, status=1)
    said = laptop.flash(ROM, "--check", "--yes")
    assert "would back up the chip and write coreboot for the ThinkPad X200" in said
    assert "GRUB" in said
    assert "with the laptop's own MAC" in said
    assert mac_address(ROM) not in said
    assert laptop.events == []
    laptop.set(flash_unattended="yes").flash(ROM)
    assert (laptop.events[0], laptop.events[-1], laptop.writes) == ("power off", "power on", 1)


@pytest.mark.slow
def test_from_inside_the_host_is_cycled_only_after_the_read_back(empty_lab):
    before = roms.coreboot(mac=roms.OWN_MAC, files={"grub.cfg": b"menu"})
    laptop = Laptop(empty_lab, contents=before, on=True).switched(flash_programmer="internal")
    assert "you lose the GRUB payload" in laptop.flash(ROM, "--yes")
    ending = ["write inside while up", "read inside while up", "power on"]  # a restart
    assert laptop.events[-3:] == ending
    assert "already holds" in laptop.flash(ROM, "--yes")
    assert (laptop.writes, laptop.events.count("power on")) == (1, 1)


@pytest.mark.slow
def test_a_person_is_asked_before_the_clip_and_before_power_on(empty_lab):
    laptop = Laptop(empty_lab, on=True).set()
    command = empty_lab.command("flash", "--yes", "--rom", laptop.rom_file(ROM))
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", *command], stdin=terminal, stdout=terminal, stderr=terminal
    )
    os.close(terminal)

    def answer(request, act=lambda: None):
        seen = b""
        while b"Type yes" not in seen:
            seen += os.read(screen, 4096)
        assert request in seen.decode()
        act()
        while termios.tcgetattr(screen)[3] & termios.ICANON:  # Ansible drops what is typed early
            time.sleep(0.05)
        time.sleep(0.5)
        os.write(screen, b"yes\r")

    def untouched():
        assert laptop.events == ["power off"]

    answer("take out its battery and charger", untouched)
    answer("unclip")
    answer("Turn it on", lambda: laptop.press("on"))
    assert process.wait() == 0
    assert laptop.writes == 1
    laptop.assert_nothing_is_lost()


@pytest.mark.slow
def test_a_new_chip_takes_the_mac_from_an_earlier_backup(empty_lab):
    laptop = Laptop(empty_lab).switched()
    laptop.flash(ROM, "--yes")
    (laptop.folder / "chip.bin").write_bytes(b"\xff" * 8 * roms.MIB)
    assert "every byte is 0xff" in laptop.flash(ROM, "--yes", status=1)
    laptop.set(flash_over_unknown=True).flash(ROM, "--yes")
    assert mac_address(laptop.chip) == roms.OWN_MAC


@pytest.mark.parametrize(
    ("board", "mib"),
    [("x200", 8), ("t60", 2), *(pytest.param("x200", n, marks=pytest.mark.slow) for n in (4, 16))],
)
def test_the_labs_own_rom_is_tried_in_a_vm_written_and_then_left_alone(empty_lab, board, mib):
    laptop = Laptop(empty_lab, board=board, contents=roms.vendor(board, mib), on=True)
    laptop.switched(firmware_size=mib)
    said = empty_lab.run("flash", "--yes").stdout
    assert said.index("trying the enclave in a VM") < said.index("writing;")
    assert f"runs smmlab-{Image(laptop.chip).build_id}" in said
    assert mac_address(laptop.chip) == mac_address(laptop.original)
    events = laptop.events
    empty_lab.run("flash")
    assert laptop.events == events
    laptop.assert_nothing_is_lost()


@pytest.mark.slow
def test_a_power_cycle_by_hand_is_noticed_and_confirmed(empty_lab):
    laptop = Laptop(empty_lab).set()
    assert "a power cycle is due" in empty_lab.run("flash", "--yes").stdout
    assert "has not been seen to boot" in empty_lab.run("flash", status=1).stderr
    laptop.press("on")
    assert "runs build" in empty_lab.run("flash").stdout
    assert laptop.events[-1] == "power on"


@pytest.mark.slow
def test_an_edited_rom_is_written_though_it_keeps_the_running_builds_id(empty_lab):
    identity = {"smmlab": f"build_id={'1' * 16}\nenclave_hash={'2' * 64}\n".encode()}
    running = roms.coreboot(mac=roms.OWN_MAC, files=identity)
    edited = roms.coreboot(mac=roms.OWN_MAC, files={**identity, "bootorder": b"usb"})
    laptop = Laptop(empty_lab, contents=running, on=True).set(flash_programmer="internal")
    assert "already holds" in laptop.flash(running, "--yes")
    laptop.flash(edited, "--yes")
    assert (laptop.chip, laptop.writes) == (edited, 1)


@pytest.mark.slow
def test_a_laptop_that_is_back_on_stock_firmware_is_no_longer_on_hold(empty_lab):
    laptop = Laptop(empty_lab).set()
    laptop.flash(ROM, "--yes")
    empty_lab.run("restore", "--yes")
    hold = empty_lab.host_state("laptop") / "power-hold"
    assert hold.exists()
    laptop.set(firmware_source="stock").press("on")
    # The simulated laptop is read-only, so `up` ends at preparing its system.
    assert "runs its stock firmware" in empty_lab.run("up", "--no-run", status=1).stdout
    assert not hold.exists()
