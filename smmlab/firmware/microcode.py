"""A board's CPU microcode, from whichever version of Debian's package the mirror has."""

import shutil
import tempfile
import tomllib
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import sha256_of
from smmlab.core.process import run_program
from smmlab.firmware.apt import PINNED_RELEASE, PrivateApt, source_lines
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.source_tree import source_folder

PACKAGE = "intel-microcode"
_COMPONENT = "non-free-firmware"


def microcode_pins(board: Board) -> dict[str, str]:
    """The SHA-256 of each file that the board's CPUs need."""
    pins = tomllib.loads((source_folder("firmware-builds") / "microcode.toml").read_text())
    if unpinned := sorted({*board.microcode} - {name.rpartition("-")[0] for name in pins}):
        raise UsageError(
            f"the board {board.name} needs the microcode {', '.join(unpinned)}, "
            "which smmlab's firmware-builds/microcode.toml does not pin"
        )
    return {name: pins[name] for name in pins if name.rpartition("-")[0] in board.microcode}


def fetch_microcode(board: Board) -> Entry:
    pins = microcode_pins(board)

    def build(folder: Path, log: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="smmlab-microcode-") as scratch:
            downloads = Path(scratch)
            lines = source_lines(PINNED_RELEASE, components=_COMPONENT)
            try:
                PrivateApt(downloads / "apt", lines, log).run("download", PACKAGE, cwd=downloads)
            except LabError as error:
                raise LabError(
                    f"a {board.title} needs {PACKAGE}, from Debian's {_COMPONENT}: {error}"
                ) from None
            (package,) = downloads.glob("*.deb")
            run_program(["dpkg-deb", "--extract", package, downloads / "files"], log=log)
            copy_pinned(downloads / "files", pins, folder)

    return cached("sources", f"microcode-{content_key(pins)}", build)


def copy_pinned(unpacked: Path, pins: dict[str, str], folder: Path) -> None:
    for name, pinned in pins.items():
        served = {sha256_of(path): path for path in unpacked.rglob(f"intel-ucode/{name}")}
        if pinned not in served:
            raise LabError(
                f"the microcode {name} must have SHA-256 {pinned}, but the mirror's {PACKAGE} has "
                f"{', '.join(served) or 'no such file'}. Try another mirror through SMMLAB_MIRROR"
            )
        shutil.copyfile(served[pinned], folder / name)
