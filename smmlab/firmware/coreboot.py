"""coreboot from Debian's source, with SeaBIOS and the enclave."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from smmlab.core.boards import Board, find_board
from smmlab.core.files import sha256_of, write_json
from smmlab.firmware.build_root import make, root_name, run_in_root, toolchain
from smmlab.firmware.cache import Entry, cached, content_key, source_files
from smmlab.firmware.microcode import PACKAGE, fetch_microcode, microcode_pins
from smmlab.firmware.source_tree import source_folder, source_folders
from smmlab.firmware.sources import fetch_source, source_pins

_READ_BY_SEABIOS = ("Makefile", "seabios.defconfig")
_GLUE_TARGET = "src/drivers/smmlab"
_PATCHED = re.compile(r"^\+\+\+ [^/\s]+/(\S+)", re.M)


def coreboot_build_id(
    board: Board,
    size_mib: int,
    flavour: str,
    word_bits: int,
    settings: Sequence[str] = (),
    lock: bool = True,
    features: Sequence[str] = (),
) -> str:
    recipe = _recipe(board, flavour, word_bits)
    inputs = (board.name, size_mib, recipe, source_folder("enclave"), _pins(board), root_name())
    locks = [True] if lock and board.can_lock_flash else []
    return content_key(*inputs, *settings, *locks, *features)


def build_coreboot(
    board: Board,
    size_mib: int,
    flavour: str = "",
    word_bits: int = 0,
    settings: Sequence[str] = (),
    lock: bool = True,
    features: Sequence[str] = (),
) -> Entry:
    """The entry holds coreboot.rom, config, smm.elf and origin.json.

    `settings` are lines such as CONFIG_DEBUG_SMI=y, for a board whose board.mk sets none.
    `lock` has it lock the flash, if the board can.
    """
    word_bits = word_bits or board.word_bits
    pins, recipe = _pins(board), _recipe(board, flavour, word_bits)
    build_id = coreboot_build_id(board, size_mib, flavour, word_bits, settings, lock, features)

    def make_goal(goal: str, built: dict[str, Path], folder: Path, log: Path) -> None:
        inputs = {name: fetch_source(name).path for name in source_pins()} | built
        if board.microcode:
            inputs["microcode"] = fetch_microcode(board).path
        variables = [f"{name.upper()}_DIR=/src/{name}" for name in inputs]
        variables += [f"BOARD={board.name}", f"SIZE_MIB={size_mib}", f"BUILD_ID={build_id}"]
        variables += [f"FLAVOUR={flavour}", f"WORD_BITS={word_bits}"]
        variables.append(f"FEATURES={' '.join(features)}")
        if lock and board.can_lock_flash:
            variables.append("FLASH_LOCK=y")
        if settings:
            variables.append(f"SETTINGS={' '.join(settings)}")
        command = make("/src/firmware-builds", goal, *variables, "BUILD=/build", "OUT=/out")
        own = source_folders("firmware-builds", "enclave")
        with _own_board_mount(board) as mount:
            run_in_root(command, sources={**own, **mount, **inputs}, out=folder, log=log)

    def build(folder: Path, log: Path) -> None:
        built = {}
        if board.emulated:  # the one that is rebuilt all day; a T60 needs SeaBIOS's whole tree
            read = {n: path for n, path in recipe.items() if n.endswith(_READ_BY_SEABIOS)}
            key = content_key(read, pins["seabios"], root_name())
            built["payload"] = cached("payloads", key, partial(make_goal, "payload", {})).path
        make_goal("all", built, folder, log)
        origin = {"sources": pins, "patches": _patches(board, flavour), "toolchain": toolchain()}
        write_json(folder / "origin.json", origin)

    return cached("firmware", f"{board.name}-{build_id}", build)


def build_vm_rom(flavour: str = "", word_bits: int = 0, settings: Sequence[str] = ()) -> Entry:
    board = find_board("q35")
    return build_coreboot(board, board.sizes_mib[0], flavour, word_bits, settings)


def _pins(board: Board) -> dict[str, object]:
    pins: dict[str, object] = dict(source_pins())
    if board.microcode:
        pins["microcode"] = {"package": PACKAGE, "files": microcode_pins(board)}
    return pins


def _recipe(board: Board, flavour: str, word_bits: int) -> dict[str, Path]:
    """Without what only other builds read: a new build id costs a laptop a flash."""
    others = ("boards/", "flavours/", "libreboot/", "laptop/", "long-mode/", "microcode.toml")
    own = [f"boards/{board.name}/"]
    if not board.emulated:
        own.append("laptop/")
    if word_bits == 64:
        own.append("long-mode/")
    if flavour:
        own += ["flavours/flavour.mk", f"flavours/{flavour}/"]
    recipes = source_folder("firmware-builds")
    files = {str(path.relative_to(recipes)): path for path in source_files(recipes)}
    files |= {f"boards/{name}": path for name, path in _own_board_files(board).items()}
    return {
        name: path
        for name, path in files.items()
        if name.startswith(tuple(own)) or not name.startswith(others)
    }


def _own_board_files(board: Board) -> dict[str, Path]:
    if not (folder := board.own_folder):
        return {}
    return {str(path.relative_to(folder.parent)): path for path in source_files(folder)}


@contextmanager
def _own_board_mount(board: Board) -> Iterator[dict[str, Path]]:
    """A copy takes the place of the shipped boards, so a build sees only what its id covers."""
    with tempfile.TemporaryDirectory(prefix="smmlab-board-") as copy:
        for name, path in _own_board_files(board).items():
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, Path(copy, name))
        yield {"firmware-builds/boards": Path(copy)} if board.own_folder else {}


def _patches(board: Board, flavour: str) -> list[dict[str, str]]:
    """Every difference from coreboot's own tree: the files that are edited, and those added."""
    recipes = source_folder("firmware-builds")
    patches, added = sorted(recipes.glob("patches/*.patch")), [*source_files(recipes / "glue")]
    if flavour:
        patches += sorted(recipes.glob(f"flavours/{flavour}/patches/*.patch"))
        added += sorted(recipes.glob(f"flavours/{flavour}/*.[ch]"))
    changes = [
        (patch, target) for patch in patches for target in _PATCHED.findall(patch.read_text())
    ]
    for file in added:
        folder = "site-local" if file.name == "Kconfig" else _GLUE_TARGET
        changes.append((file, f"{folder}/{file.name}"))
    if not board.emulated:
        lock_files = source_files(recipes / "laptop/flash-lock")
        changes += [(file, f"{_GLUE_TARGET}_flash_lock/{file.name}") for file in lock_files]
    return [
        {"name": str(path.relative_to(recipes)), "target": target, "sha256": sha256_of(path)}
        for path, target in changes
    ]
