"""Real builds, changed with coreboot's own tools."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.process import run_program
from smmlab.firmware.inspection import inspect_build
from smmlab.firmware.rom.image import Image
from smmlab.firmware.settings import FirmwareSettings


@dataclass
class Built:
    folder: Path
    board: Board
    size_mib: int

    @property
    def rom(self):
        return self.folder / "coreboot.rom"

    @property
    def image(self):
        return Image(self.rom.read_bytes())

    def inspect(self):
        return inspect_build(self.folder, self.board, self.size_mib)

    def cbfstool(self, *arguments):
        return run_program(["cbfstool", self.rom, *arguments])

    def content(self, name):
        return self.image.files[name].content()

    def remove(self, name):
        self.cbfstool("remove", "-n", name)

    def store(self, name, data, kind="raw", compression="none"):
        if name in self.image.files:
            self.remove(name)
        file = self.folder / "stored"
        file.write_bytes(data)
        self.cbfstool("add", "-n", name, "-f", file, "-t", kind, "-c", compression)

    def substitute(self, name, old, new):
        assert old in self.content(name)
        self.store(name, self.content(name).replace(old, new), compression="lzma")

    def overwrite(self, at, data):
        rom = bytearray(self.rom.read_bytes())
        at %= len(rom)
        rom[at : at + len(data)] = data
        self.rom.write_bytes(rom)

    def configure(self, line):
        with (self.folder / "config").open("a") as config:
            print(line, file=config)


def copy_of(entry, parent, board, size_mib):
    return Built(shutil.copytree(entry, parent / entry.name), board, size_mib)


def install_firmware(lab, board, source="coreboot", **more):
    return FirmwareSettings(firmware_board=board, firmware_source=source, **more).install(lab)
