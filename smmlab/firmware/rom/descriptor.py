"""The Intel flash descriptor of an ICH9 board, which divides the chip into regions."""

import struct
from dataclasses import dataclass

_SIGNATURE = struct.pack("<I", 0x0FF0A55A)
_REGION_NAMES = ("descriptor", "bios", "me", "gbe", "platform")
_BLOCK = 0x1000
_SMALLEST_CHIP = 512 << 10


@dataclass(frozen=True)
class Descriptor:
    chip_size: int
    regions: dict[str, range]


def parse_descriptor(image: bytes) -> Descriptor | None:
    if len(image) < 2 * _BLOCK or not image.startswith(_SIGNATURE):
        return None
    components_at, more_chips, regions_at = image[4] << 4, image[5] & 3, image[6] << 4
    densities = (image[components_at] & 7, image[components_at] >> 3 & 7)[: more_chips + 1]
    regions = {}
    for name, word in zip(_REGION_NAMES, struct.unpack_from("<5I", image, regions_at), strict=True):
        first, last = word & 0x1FFF, word >> 16 & 0x1FFF
        if first <= last:
            regions[name] = range(first * _BLOCK, (last + 1) * _BLOCK)
    return Descriptor(sum(_SMALLEST_CHIP << density for density in densities), regions)
