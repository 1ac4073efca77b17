"""The boards, one folder each under firmware-builds/boards or under the lab's boards."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from smmlab.core.asset_definitions import definitions, read_definition
from smmlab.core.errors import UsageError
from smmlab.core.extensions import cached_for_lab, check_own_name, own_files
from smmlab.core.places import ASSETS


class Board(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    title: str
    coreboot_option: str  # set in the configuration of any coreboot for this board
    sizes_mib: list[int] = Field(min_length=1)  # the usual one first
    emulated: bool = False
    word_bits: int = 32  # of its signer, unless the user chooses
    has_descriptor: bool = False
    has_top_swap: bool = False
    can_lock_flash: bool = False  # its southbridge is an ICH7 or an ICH9
    needs_intel_graphics: bool = False
    microcode: list[str] = []  # family-model, as in the names of Intel's files
    own_folder: Path | None = None  # where a lab's own board is; not for board.yml

    @property
    def measures_into_tpm2(self) -> bool:
        folder = self.own_folder or ASSETS / "firmware-builds/boards" / self.name
        options = (folder / "defconfig").read_bytes().split()
        return {b"CONFIG_TPM2=y", b"CONFIG_TPM_MEASURED_BOOT=y"} <= set(options)


@cached_for_lab
def all_boards() -> dict[str, Board]:
    boards = definitions(Board, "firmware-builds/boards/*/board.yml")
    for folder in own_files("boards/*"):
        if not (folder / "board.yml").exists():
            continue
        check_own_name(folder, folder.name, "board", boards)
        if not (folder / "defconfig").exists():
            raise UsageError(f"{folder} has no defconfig, which holds a board's coreboot options")
        boards[folder.name] = read_definition(Board, folder / "board.yml", own_folder=folder)
    return boards


def find_board(name: str) -> Board:
    if name not in all_boards():
        raise UsageError(f"there is no board {name!r}; the boards are {', '.join(all_boards())}")
    return all_boards()[name]
