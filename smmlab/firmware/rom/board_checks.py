"""Whether an image, ours or anyone's, can be expected to start a board."""

from collections.abc import Iterator
from itertools import pairwise

from smmlab.core.boards import Board, all_boards
from smmlab.firmware.rom.gbe import mac_address
from smmlab.firmware.rom.image import MIB, Image

MICROCODE_FILE = "cpu_microcode_blob.bin"
_NEEDED_FILES = ("romstage", "ramstage", "payload")


def capacity(size: int) -> str:
    return f"{size // MIB} MiB" if size and size % MIB == 0 else f"{size} bytes"


def board_of(image: Image) -> Board | None:
    chosen = {name for name, value in image.config.items() if value == "y"}
    return next((b for b in all_boards().values() if b.coreboot_option in chosen), None)


def other_board(image: Image, board: Board) -> Board | None:
    """Boards that differ only in their options are the same hardware."""
    found = board_of(image)
    return found if found and found.coreboot_option != board.coreboot_option else None


def faults(image: Image, board: Board) -> list[str]:
    """Each fault completes a sentence that starts with "the ROM"."""
    if len(image.data) not in [size * MIB for size in board.sizes_mib]:
        sizes = " or ".join(map(str, sorted(board.sizes_mib)))
        return [f"is {capacity(len(image.data))}, but a {board.title}'s chip is {sizes} MiB"]
    if not image.is_coreboot:
        return ["is not a coreboot image, so nothing shows which board it is for"]
    if (actual := other_board(image, board)) or not board_of(image):
        other = f"is for the {actual.title}" if actual else "does not say which board it is for"
        return [f"{other}, and this is a {board.title}"]
    return [*_content_faults(image, board), *_layout_faults(image, board)]


def _content_faults(image: Image, board: Board) -> Iterator[str]:
    if not image.has_reset_vector:
        yield "has no code at the reset vector"
    for part in _NEEDED_FILES:
        if not any(name.endswith(f"/{part}") for name in image.files):
            yield f"has no {part}"
    microcode = image.files.get(MICROCODE_FILE)
    if board.microcode and not (microcode and microcode.stored):
        yield "has no CPU microcode, without which these laptops crash under load"
    if board.has_top_swap and not image.has_both_bootblocks:
        yield "has one bootblock, and would not start while the chipset's top swap is set"


def _layout_faults(image: Image, board: Board) -> Iterator[str]:
    if not board.has_descriptor:
        return
    descriptor, size = image.descriptor, len(image.data)
    if descriptor is None:
        yield "has no flash descriptor"
        return
    if descriptor.chip_size != size:
        yield f"is {capacity(size)}, but its descriptor is for {capacity(descriptor.chip_size)}"
    bios = descriptor.regions.get("bios", range(0))
    if bios.stop != size:
        yield "has a BIOS region that does not end where the chip ends"
    elif any(file.offset not in bios for file in image.files.values()):
        yield "has coreboot files outside its BIOS region"
    spans = sorted((region.start, region.stop) for region in descriptor.regions.values())
    if any(stop > start for (_, stop), (start, _) in pairwise(spans)) or (
        spans and spans[-1][1] > size
    ):
        yield "has regions that overlap, or lie past the chip's end"
    if mac_address(image.data) is None:
        yield "has no GbE region with a right checksum"
