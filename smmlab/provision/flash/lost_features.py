"""What a user gives up by writing a ROM."""

from smmlab.core.boards import Board
from smmlab.firmware.rom.image import Image


def lost_features(rom: Image, present: Image | None, board: Board) -> list[str]:
    """`present` is what the chip holds, if that is known."""
    if board.emulated:
        return []
    found = []
    if present and not present.is_coreboot:
        found.append("the vendor's BIOS, with its settings and passwords")
    if _has_me(present) and not _has_me(rom):
        found.append("the Management Engine, and the TPM that runs in it")
    if not _has_grub(rom) and (present is None or _has_grub(present)):
        whose = "the GRUB payload" if present else "a GRUB payload, if it has one"
        found.append(
            f"{whose}: the disk must have its own BIOS boot loader, outside any encryption"
        )
    if not _shows_picture(rom) and (present is None or _shows_picture(present)):
        found.append("the picture at boot: the screen stays dark until Linux starts")
    if rom.locks_flash and not (present and present.locks_flash):
        found.append("flashing from inside: this ROM locks the flash, so the next needs a clip")
    return found


def _has_me(image: Image | None) -> bool:
    return bool(image and image.descriptor and "me" in image.descriptor.regions)


def _has_grub(image: Image) -> bool:
    return any("grub" in name for name in image.files)


def _shows_picture(image: Image) -> bool:
    """SeaBIOS needs a video BIOS; GRUB draws on coreboot's own frame buffer."""
    video = any(name.startswith(("vgaroms/", "pci8086,")) for name in image.files)
    return not image.is_coreboot or (
        not image.config.get("NO_GFX_INIT") and (video or _has_grub(image))
    )
