"""Which defences of SMRAM a ROM has, read from its own code and options."""

import re

from smmlab.firmware.rom.image import Image

# Each patch or piece of glue has a line for the log, which the linker keeps only if it is reached.
_FW_CFG = b"smmlab: fw_cfg has no memory map"
_LOCK_CHECK = b"smmlab: SMRAM is not locked"
_CPU_0_SMRR = b"smmlab: relocating SMM, with any SMRR enabled"
_CACHING = b"smmlab: TSEG is cached"
_FLASH_LOCK = b"smmlab: flash locked"
# In the entry stub: rdmsr; and $~0xfff; sub $stub; add $8 MiB; cmp $16 MiB; ja.
_APIC_CHECK = re.compile(
    rb"\x0f\x32\x66\x25\x00\xf0\xff\xff\x66\x2d....\x66\x05\0\0\x80\0\x66\x3d\0\0\0\x01\x77", re.S
)
# In the entry stub: lgdtl (%ebx); mov $table, %ebx; lidtl (%ebx).
_EMPTY_IDT = re.compile(rb"\x67\x66\x0f\x01\x13\x66\xbb....\x67\x66\x0f\x01\x1b", re.S)
# Each lets the firmware act on what root left in CMOS or RAM, before SMRAM is locked.
_READS_ROOTS_STATE = ("USE_OPTION_TABLE", "BOOTBLOCK_NORMAL", "HAVE_ACPI_RESUME")


def protections(image: Image, ramstage: bytes) -> dict[str, bool]:
    """Whether it has each one that its board could have. QEMU has no SMRR and no cache."""
    emulated = "CPU_QEMU_X86" in image.config
    reads_state = any(option in image.config for option in _READS_ROOTS_STATE)
    found = {
        "fixed-smram": not reads_state and (_FW_CFG in ramstage or not emulated),
        "lock-check": _LOCK_CHECK in ramstage,
        "apic-check": bool(_APIC_CHECK.search(ramstage)),
        "empty-idt": bool(_EMPTY_IDT.search(ramstage)),
    }
    if not emulated:
        found["smrr"] = _CPU_0_SMRR in ramstage
        found["cached-tseg"] = _CACHING in ramstage
        found["flash-lock"] = _FLASH_LOCK in ramstage
    return found
