"""A ROM whose payload could not start the laptop's disk is refused."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from smmlab.core.errors import LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts.facts import parse_facts
from smmlab.hosts.shell import Completed
from smmlab.provision.flash.disk_boot import check_disk_boots
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop

UEFI = "/sys/firmware/efi/fw_platform_size:64"
EDK2 = {"config": b"CONFIG_PAYLOAD_EDK2=y\n"}
CORE, LOADER = "boot/grub/i386-pc/core.img", "boot/efi/EFI/debian/grubx64.efi"


def check(folder, firmware, files, paths=(), first_sector=b""):
    """The lab's own commands, with `folder` as the root and a file as its disk."""
    (folder / "disk").write_bytes(first_sector.ljust(512, b"\0"))
    for name, output in {"findmnt": "part", "lsblk": f"part part\n{folder}/disk disk"}.items():
        (folder / name).write_text(f"#!/bin/sh\necho '{output}'\n")
        (folder / name).chmod(0o755)
    for path in paths:
        (folder / path).parent.mkdir(parents=True)
        (folder / path).touch()

    def run(argv):
        moved = [word.replace("/boot", "./boot") for word in argv]
        done = subprocess.run(moved, cwd=folder, env={"PATH": f"{folder}:{os.defpath}"})
        return Completed(tuple(argv), done.returncode, b"", "")

    host = SimpleNamespace(name="old", shell=SimpleNamespace(run=run))
    check_disk_boots(
        host, parse_facts(firmware, "x86_64"), Image(roms.coreboot("t60", 2, files=files))
    )


@pytest.mark.parametrize(
    ("firmware", "files", "paths", "first_sector"),
    [
        ("", {}, [], b""),
        ("", EDK2, [LOADER], b""),
        (UEFI, EDK2, [], b""),
        (UEFI, {"img/grub2": b"."}, [], b""),
        (UEFI, {}, [CORE], b"\xebc\x90GRUB "),
    ],
)
def test_a_disk_that_the_payload_can_start_passes(tmp_path, firmware, files, paths, first_sector):
    check(tmp_path, firmware, files, paths, first_sector)


@pytest.mark.parametrize(("paths", "first_sector"), [([], b""), ([CORE], b""), ([], b"GRUB ")])
def test_a_uefi_disk_needs_a_whole_bios_loader(tmp_path, paths, first_sector):
    with pytest.raises(LabError, match="old boots by UEFI"):
        check(tmp_path, UEFI, {}, paths, first_sector)


def test_a_uefi_rom_needs_a_uefi_loader(tmp_path):
    with pytest.raises(LabError, match="boots only by UEFI"):
        check(tmp_path, "", EDK2)


def test_flash_refuses_before_it_touches_power_or_chip(empty_lab):
    laptop = Laptop(empty_lab, on=True).switched()
    (laptop.folder / "sys/firmware/efi").mkdir(parents=True)
    (laptop.folder / "sys/firmware/efi/fw_platform_size").write_text("64\n")
    assert "boots by UEFI" in laptop.flash(roms.coreboot(), "--yes", status=1)
    assert laptop.events == []
