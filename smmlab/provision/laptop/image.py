"""One laptop's disk image: an MBR, GRUB, and the root file system with its name and keys."""

import struct
import uuid
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import sync_folder, write_atomically
from smmlab.core.places import Lab
from smmlab.core.process import run_program
from smmlab.firmware.guest_image import build_image
from smmlab.firmware.laptop_system import KERNEL_ARGUMENT
from smmlab.hosts.disk import personalised_copy
from smmlab.hosts.grub import GRUB_MENU
from smmlab.hosts.ssh import SshTarget
from smmlab.provision.laptop.login import login_config, login_config_text
from smmlab.provision.laptop.network import NetworkSettings

PARTITION_OFFSET = 1 << 20
_SECTOR = 512
_BOOT_CODE_BYTES = 440
_DRIVE_CHECK = slice(0x66, 0x68)
_MBR_TAIL = struct.Struct("<4s2x B3sB3sII 48x2s")
_ACTIVE, _LINUX = 0x80, 0x83
_FIRST_CHS, _BEYOND_CHS = b"\x20\x21\x00", b"\xfe\xff\xff"
# update-grub needs the real disk, so this serves until the laptop first runs it.
_FIRST_MENU = """\
if serial --unit=0 --speed=115200; then
  terminal_input --append serial
  terminal_output --append serial
fi
set timeout=1
menuentry Debian {{
  set gfxpayload=text
  linux /vmlinuz root=UUID={root} ro console=ttyS0,115200 console=tty0 {argument}
  initrd /initrd.img
}}
"""


def write_image(lab: Lab, target: SshTarget, network: NetworkSettings) -> Path:
    # Its own UUID, so that a stick and a disk in one laptop are never taken for each other.
    root = uuid.uuid4()
    files = {
        "/etc/systemd/network/wired.network": network.networkd_file(),
        "/etc/fstab": f"UUID={root} / ext4 errors=remount-ro,x-systemd.growfs 0 1\n",
        GRUB_MENU: _FIRST_MENU.format(root=root, argument=KERNEL_ARGUMENT),
    }
    shared = build_image("laptop").path
    folder = lab.host_state(target.name)
    folder.mkdir(parents=True, exist_ok=True)
    partition, partial, image = (folder / name for name in (".root", ".partial", "laptop.img"))
    try:
        for private in (partition, partial):
            write_atomically(private, b"", mode=0o600)
        personalised_copy(shared / "root.ext4", partition, lab, target.name, files)
        run_program(["tune2fs", "-U", str(root), partition])
        partial.write_bytes(_boot_area(shared, partition.stat().st_size, root.bytes[:4]))
        copy = [f"if={partition}", f"of={partial}", f"bs={PARTITION_OFFSET}", "seek=1"]
        run_program(["dd", *copy, "conv=sparse,fsync"])
        write_atomically(login_config(lab, target.name), login_config_text(lab, target))
        partial.replace(image)
        sync_folder(folder)
    finally:
        partition.unlink(missing_ok=True)
        partial.unlink(missing_ok=True)
    return image


def _boot_area(shared: Path, partition_bytes: int, disk_id: bytes) -> bytes:
    """As built, GRUB's first stage loads its second from sector 1 on."""
    code = bytearray((shared / "boot.img").read_bytes()[:_BOOT_CODE_BYTES])
    # As grub-install does for a disk: turn on its remedy for a BIOS that names the wrong drive.
    code[_DRIVE_CHECK] = b"\x90\x90"
    extent = (PARTITION_OFFSET // _SECTOR, partition_bytes // _SECTOR)
    table = _MBR_TAIL.pack(disk_id, _ACTIVE, _FIRST_CHS, _LINUX, _BEYOND_CHS, *extent, b"\x55\xaa")
    area = bytes(code) + table + (shared / "core.img").read_bytes()
    if len(area) > PARTITION_OFFSET:
        raise LabError(f"GRUB in {shared} does not fit before the partition")
    return area.ljust(PARTITION_OFFSET, b"\0")
