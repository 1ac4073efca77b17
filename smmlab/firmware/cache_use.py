"""Which labs have used a cache entry, and whether a command is using it now.

Beside each entry is a folder with a file for each lab. The file holds the lab's path, and its time
is that of the last use. A process keeps a shared lock on the folder from its first use to its end.
"""

import fcntl
import hashlib
import os
from contextlib import suppress
from pathlib import Path

from smmlab.core.extensions import lab_in_use
from smmlab.core.places import ASSETS

_held: dict[Path, int] = {}


def users_folder(entry: Path) -> Path:
    return entry.with_name(f".{entry.name}.users")


def record_use(entry: Path) -> None:
    """Without a lab, as under `make -C server`, the user is this copy of smmlab."""
    lab, folder = lab_in_use(), users_folder(entry)
    user = bytes(lab.root.absolute() if lab else ASSETS)
    with suppress(OSError):  # a cache that is read-only cannot be cleaned either
        _hold(folder)
        (folder / hashlib.sha256(user).hexdigest()[:16]).write_bytes(user)


def _hold(folder: Path) -> None:
    # While this waited for the lock, `clean` may have removed the folder.
    while not _is_held(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            _held[folder] = descriptor


def _is_held(folder: Path) -> bool:
    with suppress(KeyError, FileNotFoundError):
        return os.path.samestat(os.fstat(_held[folder]), folder.stat())
    return False


def last_uses(entry: Path) -> dict[Path, float]:
    """By the lab's folder, which may be gone."""
    records = users_folder(entry).glob("*")
    return {Path(os.fsdecode(each.read_bytes())): each.stat().st_mtime for each in records}
