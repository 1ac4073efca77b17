"""A record of everything in a folder, by which later damage to it is found."""

import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from smmlab.core.files import sha256_of, write_atomically

# Python adds this to a checkout that it runs, and can do without it.
_IGNORED = "__pycache__"


def record_digests(folder: Path, record: Path) -> None:
    write_atomically(record, _listing(folder))


def matches_digests(folder: Path, record: Path) -> bool:
    """Reads every byte, as a failing disk changes neither a file's size nor its time."""
    try:
        return record.read_bytes() == _listing(folder)
    except OSError:
        return False


def _listing(folder: Path) -> bytes:
    return json.dumps(dict(_describe(str(folder), "")), indent=0, sort_keys=True).encode()


def _describe(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as found:
        items = [item for item in found if item.name != _IGNORED]
    for item in items:
        name = prefix + item.name
        mode = item.stat(follow_symlinks=False).st_mode
        if stat.S_ISDIR(mode):
            yield name, "folder"
            yield from _describe(item.path, f"{name}/")
        elif stat.S_ISLNK(mode):
            yield name, f"link {Path(item.path).readlink()}"
        elif stat.S_ISREG(mode):
            kind = "program" if mode & stat.S_IXUSR else "file"
            yield name, f"{kind} {sha256_of(Path(item.path))}"
        else:
            yield name, "special"
