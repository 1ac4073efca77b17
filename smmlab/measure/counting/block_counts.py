"""Reading the file of instruments/counter/counter.c: how often each block of code has run."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from smmlab.core.errors import LabError

USER, KERNEL, SMM, END_OF_SMI = range(4)
PAGE_BYTES = 4096
_HEADER = struct.Struct("<24x3Q16s")
_BLOCK = np.dtype(
    [("page", "u8"), ("offset", "u4"), ("instructions", "u2"), ("place", "u2"), ("runs", "u8")]
)


@dataclass(frozen=True)
class BlockCounts:
    blocks: NDArray[np.void]
    is_idle: bool = True

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, _BLOCK))

    @classmethod
    def parse(cls, data: bytes) -> Self:
        mode, count, is_full, awake = _HEADER.unpack_from(data)
        if not mode:
            raise LabError("the instruction counter was switched off during the sample")
        if is_full:
            raise LabError("the instruction counter has no room left, in its table or on the disk")
        return cls(np.frombuffer(data, _BLOCK, count, _HEADER.size), not any(awake))

    def since(self, earlier: "BlockCounts") -> "BlockCounts":
        """Only the blocks that ran."""
        blocks, known = self.blocks.copy(), len(earlier.blocks)
        if len(blocks) < known or any(blocks["runs"][:known] < earlier.blocks["runs"]):
            raise LabError("the instruction counter started again during the sample")
        blocks["runs"][:known] -= earlier.blocks["runs"]
        return BlockCounts(blocks[blocks["runs"] > 0])

    def at(self, *places: int) -> NDArray[np.void]:
        return self.blocks[np.isin(self.blocks["place"], places)]

    def instructions(self, *places: int) -> int:
        return instructions_in(self.at(*places))

    @property
    def smis(self) -> int:
        return int(self.at(END_OF_SMI)["runs"].sum())


def instructions_in(blocks: NDArray[np.void]) -> int:
    return int((blocks["runs"] * blocks["instructions"]).sum())


def page_checksums(content: bytes) -> list[int]:
    """As the plugin makes them of a file's pages in the guest's RAM."""
    words = np.frombuffer(content + bytes(-len(content) % PAGE_BYTES), "u8")
    weights = np.arange(1, PAGE_BYTES // 4, 2, dtype="u8")
    return [int(each) for each in words.reshape(-1, PAGE_BYTES // 8) @ weights]
