"""The checks that stand between a ROM and a chip. Each raises with the cause and what to do."""

from collections.abc import Callable, Iterable

from smmlab.core.boards import Board
from smmlab.core.errors import LabError
from smmlab.firmware.laptop_system import KERNEL_ARGUMENT
from smmlab.firmware.manifests import find_manifest
from smmlab.firmware.rom.board_checks import capacity, faults, other_board
from smmlab.firmware.rom.gbe import PLACEHOLDER_MAC, gbe_region, mac_address
from smmlab.firmware.rom.image import LOCK_OPTION, Image
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Shell
from smmlab.provision.flash.programmer import Chip, Programmer, UnknownProtectionError

_DISPLAY_CLASS = "0x03"
_INTEL = "0x8086"


def check_rom(rom: Image, board: Board) -> None:
    if found := faults(rom, board):
        raise LabError("the ROM " + "; it ".join(found))


def check_model(name: str, facts: Facts, board: Board) -> None:
    if board.title not in facts.product:
        raise LabError(f"{name} says that it is a {facts.product!r}, not a {board.title}")


def check_running_host(name: str, facts: Facts, board: Board) -> None:
    """What flashing from inside needs."""
    check_model(name, facts, board)
    if facts.firmware_vendor != "coreboot":
        raise LabError(
            f"{name} runs its vendor's firmware, which cannot safely be replaced from inside. "
            "The first flash needs an external programmer"
        )
    if KERNEL_ARGUMENT not in facts.kernel_arguments.split():
        raise LabError(
            f"flashing from inside needs the kernel argument iomem=relaxed, which {name} lacks. "
            "`smmlab up` adds it"
        )


def check_stays_writable(name: str, rom: Image) -> None:
    """From inside, neither a rollback nor the next build could follow such a ROM."""
    if rom.locks_flash:
        raise LabError(
            f"the ROM locks the flash, so {name} could not be written from inside again. "
            "Build it with `smmlab firmware BOARD --no-lock`, or write it with a clip"
        )


def check_running_build_unlocked(host: Host, facts: Facts) -> None:
    """Needs no programmer. If the lab has no manifest of that build, the chip tells later."""
    config = (find_manifest(host.lab, facts.build_id) or {}).get("config")
    if isinstance(config, dict) and LOCK_OPTION in config:
        raise _locked_by_firmware(host.name)


def check_chip_unlocked(name: str, chip: Chip, contents: Image) -> None:
    if chip.chipset_locks and contents.locks_flash:
        raise _locked_by_firmware(name)


def _locked_by_firmware(name: str) -> LabError:
    return LabError(
        f"{name}'s firmware locks the flash at every boot (firmware_lock), so only a clip can "
        "write it. Nothing was written. To flash it from inside later, first flash it once with "
        "the clip as its flash_programmer, and firmware_lock=false"
    )


def running_graphics(shell: Shell) -> str | None:
    listing = shell.run(
        ["sh", "-c", "grep -H . /sys/bus/pci/devices/*/class /sys/bus/pci/devices/*/vendor"]
    )
    values = dict(line.rsplit(":", 1) for line in listing.stdout.splitlines())
    vendors = {
        values.get(path.removesuffix("class") + "vendor")
        for path, value in values.items()
        if path.endswith("class") and value.startswith(_DISPLAY_CLASS)
    }
    if not vendors:
        return None
    return "intel" if vendors == {_INTEL} else "ati"


def check_graphics(host: Host, graphics: str, libreboot: bool) -> None:
    if graphics == "intel":
        return
    if graphics:
        raise LabError(f"{host.name} has ATI graphics, and this firmware drives only Intel's")
    unknown = f"{host.name} has not been seen running, so its graphics are unknown"
    if libreboot:
        raise LabError(
            f"{unknown}, and Libreboot supports only Intel's. Run this once while it is on, "
            "or set flash_graphics=intel"
        )
    host.say(f"{unknown}. If they are ATI's, its screen will stay dark")


def check_writable(programmer: Programmer, chip: Chip, say: Callable[[str], None]) -> None:
    """flashrom would write around a protected range and then fail, leaving half of each."""
    if chip.chipset_locks:
        raise LabError(
            f"the chipset locks the chip ({'; '.join(chip.chipset_locks)}). Use a clip instead"
        )
    try:
        protection = programmer.protection()
    except UnknownProtectionError as error:
        if programmer.is_internal:
            raise LabError(f"{error}, so a write from inside is not safe. Use a clip") from None
        # What is protected does not change, so the same clip can always put the backup back.
        say(f"{error}. If it has any, the write will fail, and the backup will be put back")
        return
    if protection:
        raise LabError(
            f"the chip is write-protected ({protection}). Hold its WP pin high, and lift that "
            "with `flashrom --wp-disable` or `flashprog wp disable`, in a version that can"
        )


def check_size(image: Image, chip: Chip) -> None:
    if len(image.data) != chip.size:
        raise LabError(
            f"the ROM is {capacity(len(image.data))}, but the chip, {chip.name}, is "
            f"{capacity(chip.size)}. firmware_size chooses the size that is built"
        )


def why_not_firmware(contents: Image, board: Board) -> str | None:
    """A clip with a bad contact can read the same nonsense twice, with no error."""
    if contents.is_blank:
        return f"every byte is {contents.data[0]:#04x}"
    if not contents.has_reset_vector:
        return "it has no code at the reset vector"
    if board.has_descriptor and not contents.descriptor:
        return "it has no flash descriptor"
    if board.has_descriptor and not mac_address(contents.data):
        return "its GbE region has no right checksum"
    return None


def check_same_machine(contents: Image, earlier: Image | None, board: Board) -> None:
    if other := other_board(contents, board):
        raise LabError(f"the chip holds firmware for the {other.title}, not the {board.title}")
    now, before = mac_address(contents.data), earlier and mac_address(earlier.data)
    if now and before and now != before:
        raise LabError(
            f"the chip has MAC {now}, but this host's had {before}: is the clip on another laptop? "
            "A new laptop needs a new name in the inventory"
        )


def check_owns_backup(contents: Image, stored: Iterable[Image], board: Board) -> None:
    """A restore must take a damaged chip, so only a sign of another laptop stops it."""
    mac, other = mac_address(contents.data), other_board(contents, board)
    known = {mac_address(backup.data) for backup in stored} - {None}
    if other:
        sign = f"holds firmware for the {other.title}"
    elif mac and known and mac not in {*known, PLACEHOLDER_MAC}:
        sign = f"has MAC {mac}, which none of this host's backups has"
    else:
        return
    raise LabError(
        f"the chip {sign}: is the clip on another laptop? If it is not, set flash_over_unknown=true"
    )


def check_inside_layout(image: Image, contents: Image, board: Board) -> None:
    """The running chipset keeps the layout that it read at power-on."""
    layouts = [each.descriptor and each.descriptor.regions for each in (image, contents)]
    if contents.descriptor and layouts[0] != layouts[1]:
        raise LabError(
            "the ROM divides the chip otherwise than it is now divided: that needs a clip"
        )
    if board.has_top_swap and not image.has_both_bootblocks:
        raise LabError("that image has one bootblock, and top swap may be set: it needs a clip")


def with_own_gbe(rom: Image, donor: Image) -> Image:
    """The ROM, with the laptop's own GbE region and so its MAC address."""
    own = gbe_region(donor.data)
    if rom.descriptor is None or own is None:
        return rom
    region = rom.descriptor.regions["gbe"]
    if len(own) != len(region):
        raise LabError(
            f"the laptop's GbE region is {len(own)} bytes, but the ROM's is {len(region)}"
        )
    return Image(rom.data[: region.start] + own + rom.data[region.stop :])
