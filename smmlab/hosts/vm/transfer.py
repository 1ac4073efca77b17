"""Carrying a VM's files to and from its folder."""

import gzip
import shutil
from pathlib import Path

from smmlab.hosts.vm.placement import VmFolder

# A command's input is held in memory at both ends.
PIECE_SIZE = 4 << 20
_PIECE_SECONDS = 300
_WRITE_PIECE = (
    'gzip -d >piece && dd if=piece of="$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc,sparse'
)


def move_into(source: Path, folder: VmFolder, name: str) -> None:
    """Move a file of the controller's into the folder, where it appears whole or not at all."""
    if not folder.is_remote:
        shutil.move(source, Path(folder.path, name))
        return
    part = f"{name}.part"
    folder.run(["rm", "-f", part]).check()
    folder.run(["truncate", f"--size={source.stat().st_size}", part]).check()
    with source.open("rb") as stream:
        while piece := stream.read(PIECE_SIZE):
            if piece != bytes(len(piece)):
                write = ["sh", "-c", _WRITE_PIECE, "sh", part, str(stream.tell() - len(piece))]
                folder.run(write, stdin=gzip.compress(piece, 1), timeout=_PIECE_SECONDS).check()
    finish = 'rm -f piece && sync "$1" && mv "$1" "$2" && sync .'
    folder.run(["sh", "-c", finish, "sh", part, name], timeout=_PIECE_SECONDS).check()
    source.unlink()


def fetch(folder: VmFolder, name: str) -> bytes:
    """Only for a file that fits in memory, as a chip does."""
    return gzip.decompress(folder.run(["gzip", "-1c", name], timeout=_PIECE_SECONDS).check().output)
