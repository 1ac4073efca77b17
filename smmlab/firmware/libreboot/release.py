"""The pinned release of Libreboot."""

import tomllib
from functools import cache

from pydantic import BaseModel, ConfigDict

from smmlab.core.boards import Board
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS

RECIPE = ASSETS / "firmware-builds" / "libreboot"


class Release(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: str
    repository: str
    commit: str
    coreboot_commit: str
    debian: str
    packages: list[str]
    targets: dict[str, dict[int, str]]

    def target(self, board: Board, size_mib: int) -> str:
        if target := self.targets.get(board.name, {}).get(size_mib):
            return target
        raise UsageError(
            f"Libreboot {self.version} has no target for a {board.title} with {size_mib} MiB"
        )


@cache
def pinned_release() -> Release:
    return Release(**tomllib.loads((RECIPE / "release.toml").read_text()))
