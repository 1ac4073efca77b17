"""The GbE region: the Ethernet controller's settings, its MAC address among them."""

import struct

from smmlab.firmware.rom.descriptor import parse_descriptor

PLACEHOLDER_MAC = "00:11:22:33:44:55"  # of a ROM of ours that was written by hand
_BANK = 0x1000
_WORDS = struct.Struct("<64H")
_CHECKSUM = 0xBABA


def gbe_region(image: bytes) -> bytes | None:
    descriptor = parse_descriptor(image)
    region = descriptor.regions.get("gbe") if descriptor else None
    return image[region.start : region.stop] if region else None


def mac_address(image: bytes) -> str | None:
    """From the first bank whose checksum holds. Vendors often leave the other one invalid."""
    region = gbe_region(image) or b""
    for start in (0, _BANK):
        bank = region[start : start + _WORDS.size]
        if len(bank) == _WORDS.size and sum(_WORDS.unpack(bank)) & 0xFFFF == _CHECKSUM:
            return bank[:6].hex(":")
    return None
