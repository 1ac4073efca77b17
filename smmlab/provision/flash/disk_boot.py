"""Whether a ROM's payload can start the system that is on a laptop's disk."""

from smmlab.core.errors import LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host

_UEFI_PAYLOADS = {"PAYLOAD_EDK2", "PAYLOAD_TIANOCORE"}
# Libreboot adds its payloads after the build. Only its UEFI one needs SMMSTORE.
_UEFI_SIGNS = {*_UEFI_PAYLOADS, "SMMSTORE"}
# GRUB needs no loader on the disk, and U-Boot can run a UEFI one.
_CAPABLE_PAYLOADS = ("edk2", "grub", "u-boot")
# An earlier system may have left GRUB in the first sector, so this one must have its files too.
_HAS_BIOS_LOADER = """
test -f /boot/grub/i386-pc/core.img || exit
source=$(findmnt --noheadings --nofsroot --output SOURCE --target /boot) || exit
lsblk --inverse --noheadings --raw --paths --output NAME,TYPE "$source" |
  while read -r device type; do
    if [ "$type" = disk ]; then head --bytes=440 "$device"; fi
  done | grep --quiet --text GRUB
"""


def check_disk_boots(host: Host, facts: Facts, rom: Image) -> None:
    options = {name for name, value in rom.config.items() if value == "y"}
    if facts.booted_by_uefi:
        has_payload = any(payload in name for name in rom.files for payload in _CAPABLE_PAYLOADS)
        if has_payload or options & _UEFI_SIGNS:
            return
        if host.shell.run(["sh", "-c", _HAS_BIOS_LOADER]).status != 0:
            raise LabError(
                f"{host.name} boots by UEFI, and its disk has no BIOS boot loader for this ROM to "
                "start. Install grub-pc-bin and run `grub-install --target=i386-pc DISK`; "
                "a GPT disk needs a BIOS boot partition for that"
            )
    elif options & _UEFI_PAYLOADS and host.shell.run(["test", "-d", "/boot/efi/EFI"]).status != 0:
        raise LabError(
            f"this ROM boots only by UEFI, and {host.name} has no UEFI boot loader in /boot/efi"
        )
