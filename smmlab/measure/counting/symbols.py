"""Naming the functions in which counted blocks of code lie."""

import io
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from smmlab.measure.counting import block_counts
from smmlab.measure.counting.block_counts import (
    PAGE_BYTES,
    BlockCounts,
    instructions_in,
    page_checksums,
)
from smmlab.results.instruction_counts import HANDLER, UNNAMED

_OTHER_PROGRAMS = "other programs"


@dataclass(frozen=True)
class Program:
    """An ELF file. Every position is an offset into it."""

    name: str
    content: bytes

    @cached_property
    def functions(self) -> list[tuple[int, int, str]]:
        """Each with its start and end, in order. What follows a dot marks a compiler's copy."""
        elf = ELFFile(io.BytesIO(self.content))
        shifts = [section["sh_offset"] - section["sh_addr"] for section in elf.iter_sections()]
        table = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
        found = []
        for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            if symbol["st_info"]["type"] == "STT_FUNC" and isinstance(symbol["st_shndx"], int):
                start = symbol["st_value"] + shifts[symbol["st_shndx"]]
                found.append((start, start + symbol["st_size"], symbol.name.partition(".")[0]))
        return sorted(found)

    def function_at(self, position: int) -> str:
        index = bisect_right(self.functions, position, key=lambda function: function[0]) - 1
        if index >= 0 and position < self.functions[index][1]:
            return self.functions[index][2]
        return UNNAMED


class Symbols:
    """The code that a sample should run: the servers' files, and the SMI handler if it is known."""

    def __init__(self, programs: Sequence[Program], handler: bytes | None) -> None:
        self._handler = Program(HANDLER, handler) if handler else None
        self._pages: dict[int, list[tuple[Program, int]]] = {}
        for program in programs:
            for index, checksum in enumerate(page_checksums(program.content)):
                self._pages.setdefault(checksum, []).append((program, index * PAGE_BYTES))

    def instructions_of_others(self, counts: BlockCounts) -> int:
        """In user space, outside those files."""
        blocks = counts.at(block_counts.USER)
        return instructions_in(blocks[~np.isin(blocks["page"], np.fromiter(self._pages, "u8"))])

    def by_function(self, counts: BlockCounts) -> Mapping[tuple[str, str], int]:
        """The instructions in user space and SMM, by program and function."""
        totals: Counter[tuple[str, str]] = Counter()
        blocks = counts.at(block_counts.USER)
        owners = self._owners(set(blocks["page"].tolist()))
        for page, offset, length, _, runs in blocks.tolist():
            if page in owners:
                program, start = self._pages[page][0]
                totals[owners[page], program.function_at(start + offset)] += length * runs
            else:
                totals[_OTHER_PROGRAMS, UNNAMED] += length * runs
        blocks = counts.at(block_counts.SMM, block_counts.END_OF_SMI)
        shift = self._handler_shift(blocks["offset"].tolist())
        for _, offset, length, _, runs in blocks.tolist():
            name = self._handler.function_at(offset - shift) if self._handler else UNNAMED
            totals[HANDLER, name] += length * runs
        return totals

    def _owners(self, pages: set[int]) -> dict[int, str]:
        """A page that several programs hold is credited to those that ran a page of their own."""
        holders = {
            page: {program.name for program, _ in self._pages[page]}
            for page in pages & self._pages.keys()
        }
        ran = {name for names in holders.values() if len(names) == 1 for name in names}
        return {page: " or ".join(sorted(names & ran or names)) for page, names in holders.items()}

    def _handler_shift(self, offsets: Sequence[int]) -> int:
        """Only SMRAM knows where coreboot loaded the handler. But each call begins a block, so it
        is the place at which most functions begin where a block does."""
        starts = {start for start, _, _ in self._handler.functions} if self._handler else set()
        votes = Counter(offset - start for offset in set(offsets) for start in starts)
        return votes.most_common(1)[0][0] if votes else 0
