"""The boards, one folder each under firmware-builds/boards."""

from functools import cache

from pydantic import BaseModel, ConfigDict

from smmlab.core.asset_definitions import definitions
from smmlab.core.errors import UsageError


class Board(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    title: str
    coreboot_option: str  # set in the configuration of any coreboot for this board
    sizes_mib: list[int]  # the usual one first
    emulated: bool = False
    word_bits: int = 32  # of its signer, unless the user chooses
    has_descriptor: bool = False
    has_top_swap: bool = False
    can_lock_flash: bool = False  # its southbridge is an ICH7 or an ICH9
    needs_intel_graphics: bool = False
    microcode: list[str] = []  # family-model, as in the names of Intel's files


@cache
def all_boards() -> dict[str, Board]:
    return definitions(Board, "firmware-builds/boards/*/board.yml")


def find_board(name: str) -> Board:
    if name not in all_boards():
        raise UsageError(f"there is no board {name!r}; the boards are {', '.join(all_boards())}")
    return all_boards()[name]
