"""Reading the ROM that a user names."""

from pathlib import Path

from smmlab.core.errors import UsageError
from smmlab.firmware.build_rom import check_against_manifest
from smmlab.firmware.rom.image import MIB, Image

_LARGEST_MIB = 16


def read_rom(path: Path) -> Image:
    if not path.is_file():
        raise UsageError(f"{path} is not a file")
    if path.stat().st_size > _LARGEST_MIB * MIB:
        raise UsageError(f"{path} is no ROM: it is larger than {_LARGEST_MIB} MiB")
    rom = Image(path.read_bytes())
    check_against_manifest(path, rom)
    return rom
