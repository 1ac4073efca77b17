"""Each trap that bricks a laptop is refused before anything is written."""

import pytest

from smmlab.core.boards import find_board
from smmlab.core.errors import LabError
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash import guards, vm_self_test
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop, list_in_inventory

ROM, T60_ROM = roms.coreboot(), roms.coreboot("t60", 2)
INSTALLED = roms.coreboot(mac=roms.OWN_MAC, files={"older": b"."})
ONE_BOOTBLOCK = roms.coreboot("t60", 2, pieces={2 * roms.MIB - 0x10010: None})
INSIDE = {"flash_programmer": "internal"}
slow = pytest.mark.slow

BAD_ROMS = {
    "no flash descriptor": ("x200", roms.coreboot(pieces={0: None})),
    "descriptor is for 8 MiB": ("x200", roms.coreboot(mib=16, pieces={0: ROM[:0x1000]})),
    "no GbE region with a right checksum": ("x200", roms.coreboot(pieces={0x1000: b"\0" * 0x2000})),
    "no CPU microcode": ("x200", roms.coreboot(files={"cpu_microcode_blob.bin": None})),
    "no payload": ("x200", roms.coreboot(files={"fallback/payload": None})),
    "is for the ThinkPad T60": ("x200", roms.coreboot("t60", 8)),
    "not a coreboot image": ("x200", roms.vendor()),
    "is 8388607 bytes": ("x200", ROM[:-1]),
    "has one bootblock": ("t60", ONE_BOOTBLOCK),
}


@pytest.mark.parametrize("cause", BAD_ROMS)
def test_a_rom_that_would_not_start_is_refused(cause):
    board, rom = BAD_ROMS[cause]
    with pytest.raises(LabError, match=cause):
        guards.check_rom(Image(rom), find_board(board))


def case(cause, rom=ROM, laptop=(), variables=(), faults=(), status=1, marks=slow):
    values = cause, rom, dict(laptop), dict(variables), dict(faults), status
    return pytest.param(*values, id=cause, marks=marks)


@pytest.mark.parametrize(
    ("cause", "rom", "laptop", "variables", "faults", "status"),
    [
        case("is on, so its chip must not be touched", laptop={"on": True}, marks=()),
        case("has no CPU microcode", rom=BAD_ROMS["no CPU microcode"][1]),
        case("Then say so with --yes", variables={"flash_unattended": True}),
        case("every byte is 0xff", faults={"read": ["spi_ignorelist=03"] * 2}, marks=()),
        case("two reads of the chip differ", faults={"read": ["", "noise"]}),
        case("could not be read", faults={"read": ["spi_blacklist=03"]}),
        case("no chip was found", faults={"probe": ["spi_ignorelist=9f"]}),
        case("no chip was found", variables={"flash_chip": "W25Q128.V"}),
        case("MX25L6406E/MX25L6408E\n", variables={"flash_chip": ""}),
        case("the ROM is 4 MiB, but the chip", rom=roms.coreboot(mib=4)),
        case("has no right checksum", laptop={"contents": roms.vendor().replace(b"\7\7", b"\0\7")}),
        case("holds firmware for the ThinkPad T60", laptop={"contents": roms.coreboot("t60", 8)}),
        case(
            "write-protected (start=0x00fc0000",
            rom=roms.coreboot(mib=16),
            laptop={"contents": roms.vendor(mib=16), "chip": "W25Q128FV,hwwp=yes,spi_status=0x84"},
        ),
        case("first flash needs an external", laptop={"on": True}, variables=INSIDE),
        case("first flash needs an", T60_ROM, {"board": "t60", "on": True}, INSIDE),
        case(
            "needs the kernel argument iomem=relaxed",
            laptop={"on": True, "contents": INSTALLED, "kernel_arguments": "quiet"},
            variables=INSIDE,
        ),
        case(
            "not a ThinkPad X200",
            laptop={"on": True, "contents": INSTALLED, "product": "ThinkPad T400"},
            variables=INSIDE,
        ),
        case("'ThinkPad T500', not a", laptop={"on": True, "product": "ThinkPad T500"}),
        case("cannot be a q35", variables={"firmware_board": "q35"}, status=2),
        case(
            "divides the chip otherwise",
            rom=roms.coreboot(gbe_at=0x4000),
            laptop={"on": True, "contents": INSTALLED},
            variables=INSIDE,
        ),
        case(
            "the chipset locks the chip",
            laptop={"on": True, "contents": INSTALLED},
            variables=INSIDE,
            faults={"probe": ["locked"]},
        ),
        case("has ATI graphics", T60_ROM, {"board": "t60", "on": True, "graphics": "0x1002"}),
        case("supports only Intel's", T60_ROM, {"board": "t60"}, {"firmware_source": "libreboot"}),
        case("has a 32-bit CPU", T60_ROM, {"board": "t60", "on": True, "cpu_flags": "pae nx"}),
        case(
            "never passed a trial in a VM",
            rom=roms.coreboot(files={"smmlab": roms.UNTRIED_ENCLAVE}),
        ),
        case("so it is never flashed", variables={"firmware_source": "stock"}),
        case("it is not stated", variables={"firmware_source": ""}, status=2),
        case("firmware of localhost", variables={**INSIDE, "flash_host": "localhost"}, status=2),
        case("cannot be its flash_host", variables={"flash_host": "laptop"}, status=2),
        case("not in the group vm", variables={"power_driver": "qemu"}, status=2),
    ],
)
def test_nothing_is_written(empty_lab, cause, rom, laptop, variables, faults, status):
    laptop = Laptop(empty_lab, **laptop).set(**variables)
    for action, queue in faults.items():
        laptop.inject(action, *queue)
    consent = [] if "flash_unattended" in variables else ["--yes"]
    assert cause in laptop.flash(rom, *consent, status=status)
    assert laptop.writes == 0
    assert laptop.chip == laptop.original
    assert not [event for event in laptop.events if event.startswith("power")]


@slow
@pytest.mark.parametrize("command", ["true", "false"])
def test_a_power_switch_that_does_not_confirm_keeps_the_clip_away(empty_lab, command):
    laptop = Laptop(empty_lab, contents=roms.coreboot(files={"x": b"never boots"}), on=True)
    assert "still on" in laptop.switched(power_off_command="true").flash(ROM, "--yes", status=1)
    laptop.switched(power_status_command=command).flash(ROM, "--yes", status=1)
    assert laptop.events == []


@slow
def test_one_yes_does_not_put_one_clip_on_two_laptops(empty_lab):
    first, second = laptops = [Laptop(empty_lab, name) for name in "ab"]
    for laptop in laptops:
        laptop.set(flash_programmer="the_only_clip", flash_tool=first.variables["flash_tool"])
    list_in_inventory(*laptops)
    assert "last on a, and may still be" in first.flash(ROM, "--yes", status=1)
    assert (first.writes, second.backups) == (1, [])


def test_a_vm_never_uses_a_real_programmer(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 flash_programmer=nonesuch_spi\n")
    assert "must be dummy" in empty_lab.run("flash", "--check", status=2).stderr


def test_the_controllers_own_chip_is_never_a_clip(empty_lab):
    empty_lab.inventory.write_text(
        "[x200]\nold ansible_host=127.0.0.1 ansible_port=1 firmware_source=coreboot "
        "flash_programmer=linux_mtd:dev=999\n"
    )
    assert "controller's own chip" in empty_lab.run("flash", "--check", status=2).stderr


def test_a_t60_image_with_one_bootblock_is_not_written_from_inside():
    vendor = Image(roms.vendor("t60", 2))
    with pytest.raises(LabError, match="top swap"):
        guards.check_inside_layout(vendor, Image(T60_ROM), find_board("t60"))


def test_firmware_whose_enclave_never_starts_fails_its_trial(monkeypatch):
    monkeypatch.setattr(vm_self_test, "_DEADLINE_SECONDS", 2)
    with pytest.raises(LabError, match="failed its trial"):
        vm_self_test.boot_verdict(Image(roms.vendor()))
