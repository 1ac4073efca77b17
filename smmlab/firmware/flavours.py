"""Special builds of the firmware, one folder each under firmware-builds/flavours."""

from functools import cache

from pydantic import BaseModel, ConfigDict

from smmlab.core.asset_definitions import definitions
from smmlab.core.boards import Board
from smmlab.core.errors import UsageError


class Flavour(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    summary: str  # completes a sentence that starts with its name
    for_laptops: bool = False


@cache
def all_flavours() -> dict[str, Flavour]:
    return definitions(Flavour, "firmware-builds/flavours/*/flavour.yml")


def check_flavour(board: Board, source: str, flavour: str) -> None:
    if not flavour:
        return
    if flavour not in all_flavours():
        known = ", ".join(all_flavours())
        raise UsageError(f"there is no firmware flavour {flavour!r}; the flavours are {known}")
    if not board.emulated and not all_flavours()[flavour].for_laptops:
        raise UsageError(
            f"the flavour {flavour} {all_flavours()[flavour].summary}. It is a test build for "
            f"VMs, never for a {board.title}"
        )
    if source != "coreboot":
        raise UsageError(f"the flavour {flavour} is built from coreboot, not from {source}")
