"""Intel's microcode updates, which coreboot stores one after another."""

import struct
from dataclasses import dataclass

_HEADER = struct.Struct("<9I12x")
_OLD_TOTAL_SIZE = 2048  # what a size of zero stands for
_UNIT = 1024


@dataclass(frozen=True)
class Update:
    signature: int  # as CPUID gives it
    platforms: int
    revision: int
    intact: bool

    @property
    def cpu(self) -> str:
        """Family, model and stepping, as in the names of Intel's files."""
        family = (self.signature >> 8 & 0xF) + (self.signature >> 20 & 0xFF)
        model = (self.signature >> 4 & 0xF) | (self.signature >> 12 & 0xF0)
        return f"{family:02x}-{model:02x}-{self.signature & 0xF:02x}"


def microcode_updates(blob: bytes) -> list[Update]:
    """One whose header is damaged is the last, as nothing says where the next begins."""
    updates = []
    at = 0
    while at < len(blob):
        header = blob[at : at + _HEADER.size].ljust(_HEADER.size, b"\0")
        version, revision, _, signature, _, loader, platforms, _, size = _HEADER.unpack(header)
        size = size or _OLD_TOTAL_SIZE
        whole = version == loader == 1 and size % _UNIT == 0 and at + size <= len(blob)
        intact = whole and sum(struct.unpack_from(f"<{size // 4}I", blob, at)) % (1 << 32) == 0
        updates.append(Update(signature, platforms, revision, intact))
        at = at + size if whole else len(blob)
    return updates
