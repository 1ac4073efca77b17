"""Where each chipset keeps TSEG and its flash locks, as coreboot's source has them."""

from collections.abc import Callable
from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.security.audit.probe import Probe

MIB = 1 << 20
HOST_BRIDGE, GRAPHICS, LPC = "00:00.0", "00:02.0", "00:1f.0"
SMRAMC, ESMRAMC = 0x9D, 0x9E
D_LCK, D_OPEN, T_EN = 1 << 4, 1 << 6, 1 << 0
_TSEG_MIB = {0: 1, 1: 2, 2: 8}
_GM45_GRAPHICS_MIB = dict(enumerate((0, 1, 4, 8, 16, 32, 48, 64, 128, 256, 96, 160, 224, 352)))
_GM45_GTT_MIB = {0: 0, 1: 1, 3: 2, 9: 2, 10: 3, 11: 4}


def field(config: bytes, offset: int, size: int) -> int:
    return int.from_bytes(config[offset : offset + size], "little")


@dataclass(frozen=True)
class SpiController:
    """Offsets from the root complex's base address."""

    status: int  # bit 15 locks the ranges
    opcodes: int  # the prefixes, then the types of the commands in the menu
    ranges: range
    range_bits: int
    limit_shift: int


@dataclass(frozen=True)
class Chipset:
    name: str
    tseg_end: Callable[[bytes, Probe], int]
    spi: SpiController | None


def _q35_tseg_end(bridge: bytes, probe: Probe) -> int:
    """QEMU has no register for the top of low RAM, but starts a window for PCI there."""
    windows = (span.start for span, name in probe.memory_map() if name.startswith("PCI Bus"))
    top = min((start for start in windows if start >= MIB), default=None)
    if top is None:
        raise LabError("/proc/iomem does not show where low RAM ends")
    return top


def _gm45_tseg_end(bridge: bytes, probe: Probe) -> int:
    tolud, ggc = (field(bridge, 0xB0, 2) & 0xFFF0) << 16, field(bridge, 0x52, 2)
    if ggc & 2:  # the graphics take no memory
        return tolud
    stolen = _mib(_GM45_GRAPHICS_MIB, ggc >> 4 & 0xF) + _mib(_GM45_GTT_MIB, ggc >> 8 & 0xF)
    return tolud - stolen


def _i945_tseg_end(bridge: bytes, probe: Probe) -> int:
    if bridge[0x54] & 0x18:  # DEVEN: the graphics are on, and their memory starts at BSM
        return field(probe.pci_config(GRAPHICS), 0x5C, 4)
    # TOLUD. coreboot's memmap.c masks it with 0xf7, but its raminit.c writes bits 7 to 3.
    return (bridge[0x9C] & 0xF8) << 24


def _mib(sizes: dict[int, int], code: int) -> int:
    if code not in sizes:
        raise LabError(f"the chipset gives a size by the unknown code {code}")
    return sizes[code] * MIB


_ICH7 = SpiController(0x3020, 0x3074, range(0x3080, 0x308C, 4), range_bits=12, limit_shift=12)
_ICH9 = SpiController(0x3804, 0x3894, range(0x3874, 0x3888, 4), range_bits=13, limit_shift=16)
# By the host bridge's device and vendor.
_CHIPSETS = {
    0x29C0_8086: Chipset("Q35", _q35_tseg_end, None),
    0x2A40_8086: Chipset("GM45", _gm45_tseg_end, _ICH9),
    0x27A0_8086: Chipset("i945", _i945_tseg_end, _ICH7),
}


def chipset_of(bridge: bytes) -> Chipset:
    if field(bridge, 0, 4) not in _CHIPSETS:
        name = f"{field(bridge, 0, 2):04x}:{field(bridge, 2, 2):04x}"
        raise LabError(f"the registers of the host bridge {name} are not known")
    return _CHIPSETS[field(bridge, 0, 4)]


def find_tseg(bridge: bytes, probe: Probe) -> range:
    """Empty if TSEG is off."""
    chipset = chipset_of(bridge)
    if not bridge[ESMRAMC] & T_EN:
        return range(0)
    end = chipset.tseg_end(bridge, probe)
    return range(end - _mib(_TSEG_MIB, bridge[ESMRAMC] >> 1 & 3), end)
