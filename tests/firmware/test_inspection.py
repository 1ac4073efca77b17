import struct

import pytest

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware import build_rom
from smmlab.firmware.cache import Entry
from smmlab.firmware.rom.board_checks import MICROCODE_FILE
from smmlab.firmware.rom.handler import BINDING_MARKER, find_handler
from tests.firmware.roms import install_firmware

RAMSTAGE = "fallback/ramstage"
BIOS_REGION, GBE_REGION = 0x44, 0x4C
# TSEG, less the stage cache, the entry segment and two stacks.
T60_ROOM = (2048 - 1024 - 64 - 2 * 32) * 1024


def resize_handler(build, size):
    ramstage = bytearray(build.content(RAMSTAGE))
    program = ramstage.index(find_handler(ramstage).program)
    struct.pack_into("<I", ramstage, ramstage.rindex(b"\xfe\xf8\x01", 0, program) + 24, size)
    build.store(RAMSTAGE, ramstage, compression="lzma")


def rename(build, field):
    old = getattr(build.image, field).encode()
    build.substitute("smmlab", old, b"a" * len(old))


def flip(build, name, offset):
    at = build.image.files[name].offset + offset
    build.overwrite(at, bytes([build.image.data[at] ^ 1]))


def region(build, at, first, last):
    build.overwrite(at, struct.pack("<HH", first, last))


T60_DAMAGE = {
    "has no code at the reset vector": lambda b: b.overwrite(-16, b"\xff" * 4),
    "has one bootblock": lambda b: b.overwrite(-0x20000, b"\xff" * 0x10000),
    "has no payload": lambda b: b.remove("fallback/payload"),
    "has no romstage": lambda b: b.remove("fallback/romstage"),
    "is not a coreboot image": lambda b: b.remove(RAMSTAGE),
    "does not say which board": lambda b: b.substitute("config", b"T60=y", b"T60=n"),
    "is for the ThinkPad X200": lambda b: b.substitute("config", b"T60=y", b"X200=y"),
    "has no CPU microcode": lambda b: b.remove(MICROCODE_FILE),
    "has damaged microcode for 06-0f-02": lambda b: flip(b, MICROCODE_FILE, 100),
    "does not name its build": lambda b: b.remove("smmlab"),
    "would not report smmlab-aaaa": lambda b: rename(b, "build_id"),
    "without the enclave of source hash aaaa": lambda b: rename(b, "enclave_hash"),
    "has no SMI handler": lambda b: b.substitute(RAMSTAGE, BINDING_MARKER, bytes(16)),
    "has no SMI handler with": lambda b: flip(b, RAMSTAGE, 100),
    "has room for 917504": lambda b: resize_handler(b, T60_ROOM + 1),
    "not the one in smm.elf": lambda b: (b.folder / "smm.elf").write_bytes(b"\x7fELF"),
    "differs in CBFS_SIZE": lambda b: b.configure("CONFIG_CBFS_SIZE=0x1000"),
    "does not keep SMRAM in TSEG": lambda b: b.configure("CONFIG_SMM_TSEG=n"),
    "stack of 1024 bytes": lambda b: b.configure("CONFIG_SMM_MODULE_STACK_SIZE=0x400"),
    "stack of 0 bytes": lambda b: b.configure("CONFIG_SMM_MODULE_STACK_SIZE=large"),
    "for good": lambda b: b.configure("CONFIG_BOOTMEDIA_SPI_LOCK_PERMANENT=y"),
}
X200_DAMAGE = {
    "has no flash descriptor": lambda b: b.overwrite(0, b"\xff" * 4),
    "its descriptor is for 16 MiB": lambda b: b.overwrite(0x10, b"\x15"),
    "does not end where the chip ends": lambda b: region(b, BIOS_REGION, 3, 0x3FF),
    "files outside its BIOS region": lambda b: region(b, BIOS_REGION, 0x600, 0x7FF),
    "regions that overlap": lambda b: region(b, GBE_REGION, 1, 3),
    "no GbE region with a right checksum": lambda b: b.overwrite(0x1000, bytes(0x2000)),
    "8 MiB, and 16 MiB was asked for": lambda b: setattr(b, "size_mib", 16),
    "chip is 4 or 8 or 16 MiB": lambda b: b.rom.write_bytes(b.image.data[1:]),
}


@pytest.mark.parametrize(
    ("board", "fault"), [*(("t60", f) for f in T60_DAMAGE), *(("x200", f) for f in X200_DAMAGE)]
)
def test_each_fault_is_named(built, board, fault):
    build = built(board)
    build.inspect()

    (T60_DAMAGE | X200_DAMAGE)[fault](build)

    with pytest.raises(LabError, match=fault):
        build.inspect()


def test_another_cpus_microcode_is_refused(built):
    x200 = built("x200")
    x200.store(MICROCODE_FILE, built("t60").content(MICROCODE_FILE))

    with pytest.raises(LabError, match="no microcode for CPUs of family and model 06-17"):
        x200.inspect()


def test_a_handler_at_the_limit_passes(built):
    build = built("t60")
    resize_handler(build, T60_ROOM)

    assert build.inspect()["handler_bytes"] == T60_ROOM


def test_a_rom_that_fails_leaves_the_lab_as_it_was(built, tmp_path, monkeypatch):
    lab = Lab(tmp_path / "lab")
    good = install_firmware(lab, "t60").rom.parent
    before = {path: path.read_bytes() for path in good.iterdir()}
    bad = built("t60")
    bad.remove(MICROCODE_FILE)
    monkeypatch.setattr(build_rom, "build_coreboot", lambda *_: Entry(bad.folder, built=True))

    for target in (lab, Lab(tmp_path / "new")):
        with pytest.raises(LabError, match="failed its inspection"):
            install_firmware(target, "t60")

    assert {path: path.read_bytes() for path in good.iterdir()} == before
    assert not (tmp_path / "new").exists()
