"""The flash lock, in the code and options of the ROMs. No laptop's chipset has run it."""

import json
import re
import struct
import subprocess

import pytest

from smmlab.core.boards import find_board
from smmlab.core.places import Lab
from smmlab.core.process import run_program
from smmlab.firmware import coreboot
from smmlab.firmware.build_rom import is_from_this_source
from smmlab.firmware.rom.image import Image
from smmlab.firmware.settings import FirmwareSettings
from tests.security.audit.laptop import FLASH_LOCK, RCBA

POST_DEVICE, ON_ENTRY = 6, 0
# Offsets from the root complex's base: the SPI status, the prefixes, and the first range.
REGISTERS = {"x200": (0x3804, 0x3894, 0x3874), "t60": (0x3020, 0x3074, 0x3080)}
LATE_WRITERS = {"CACHE_MRC_SETTINGS", "ELOG", "SMMSTORE", "CONSOLE_SPI_FLASH", "VBOOT"}


def callbacks(ramstage, folder):
    """The code of each function that coreboot calls on entering the state after the devices."""
    start, link_address = struct.unpack_from("<4xI12xI", ramstage)
    program = folder / "ramstage"
    program.write_bytes(ramstage[start:])
    entry = re.escape(struct.pack("<3I", POST_DEVICE, ON_ENTRY, 0)) + rb"(....)\0\0\0\0"
    for pointer in re.findall(entry, ramstage, re.S):
        at = int.from_bytes(pointer, "little") - link_address
        if 0 < at < len(ramstage):
            span = [f"--start-address={at}", f"--stop-address={at + 256}", "--no-show-raw-insn"]
            listing = run_program(["objdump", "-D", "-bbinary", "-mi386", *span, program])
            yield listing.partition("\tret")[0]


def lock_code(image, folder):
    ramstage = image.files["fallback/ramstage"].content()
    return [code for code in callbacks(ramstage, folder) if f"{RCBA + 0x3410:#x}" in code]


@pytest.mark.parametrize("board", REGISTERS)
def test_a_laptop_sets_each_register_in_order_before_any_payload_or_resume(built, board, tmp_path):
    image, (status, prefixes, first_range) = built(board).image, REGISTERS[board]
    (code,) = lock_code(image, tmp_path)

    def store(value, offset):
        return rf"mov[wl] +\${value:#x},{RCBA + offset:#x}"

    def set_bit(bit, address):
        return rf"or +\$0x(ffff)?{bit:x},%e?ax\n(.*movzwl.*\n)?.*mov +%e?ax,{address}"

    steps = [
        store(FLASH_LOCK[prefixes] & 0xFFFF, prefixes),
        store(FLASH_LOCK[prefixes] >> 16, prefixes + 2),
        store(0x05059F03, prefixes + 4),
        store(0x05050505, prefixes + 8),
        store(FLASH_LOCK[first_range], first_range),
        set_bit(0x8000, hex(RCBA + status)),
        set_bit(1, hex(RCBA + 0x3410)),
        set_bit(0x10, "0xf80a0"),  # GEN_PMCON_1 of device 1f.0
    ]
    assert re.search("(?s:.*)".join(steps), code), code
    assert image.locks_flash
    assert "BOOTMEDIA_LOCK_NONE" in image.config  # so nothing is set in the chip
    assert not LATE_WRITERS & image.config.keys()


@pytest.mark.slow
def test_control_a_rom_for_flashing_from_inside_has_none_of_it(empty_lab, tmp_path):
    empty_lab.inventory.write_text("[x200]\na firmware_source=coreboot flash_programmer=internal\n")
    empty_lab.run("firmware")
    rom = empty_lab.firmware / "x200-writable/coreboot.rom"
    image = Image(rom.read_bytes())

    assert not image.locks_flash
    assert lock_code(image, tmp_path) == []
    manifest = json.loads(rom.with_name("manifest.json").read_text())
    assert manifest["inspection"]["lacks"] == ["flash-lock"]
    assert is_from_this_source(empty_lab, find_board("x200"), image)
    said = empty_lab.run("firmware", "x200", "--no-lock").stdout
    assert f"{rom} (build {image.build_id})" in said


@pytest.mark.parametrize("source", ["coreboot", "libreboot"])
def test_a_host_is_behind_its_sources_only_if_its_lock_changes(source, tmp_path):
    def build_id(**variables):
        settings = FirmwareSettings(firmware_board="x200", firmware_source=source, **variables)
        return settings.build_ids(Lab(tmp_path))[0]

    locked = {build_id(), build_id(flash_programmer="serprog"), build_id(firmware_lock="yes")}
    writable = {build_id(firmware_lock="false"), build_id(flash_programmer="internal:laptop=x")}
    assert len(locked) == len(writable) == 1
    assert locked != writable


@pytest.mark.vm
@pytest.mark.slow
def test_the_x200s_lock_runs_before_the_payload_on_qemus_ich9(tmp_path, source_copy):
    """QEMU stores the root complex's registers, and gives them no effect."""
    recipes = source_copy / "firmware-builds"
    (recipes / "boards/q35/board.mk").write_text("include laptop/flash-lock.mk\n")
    board = find_board("q35").model_copy(update={"can_lock_flash": True, "emulated": False})
    (tmp_path / "rom").symlink_to(coreboot.build_coreboot(board, 8).path / "coreboot.rom")
    command = """
        timeout 120 qemu-system-x86_64 -nodefaults -no-user-config -display none -serial stdio
        -machine q35,smm=on -cpu core2duo -drive if=pflash,format=raw,readonly=on,file=rom
    """
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    said = b""
    with subprocess.Popen(command.split(), cwd=tmp_path, **pipes) as qemu:
        for line in qemu.stdout:
            said += line
            if line.startswith(b"SeaBIOS"):
                qemu.terminate()
    assert re.search(rb"smmlab: flash locked.*smmlab: enclave ready.*SeaBIOS", said, re.S), said
