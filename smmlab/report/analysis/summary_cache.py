"""A cache under results/.summaries/, of answers that can always be worked out again."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab

_PACKAGE = Path(__file__).parents[2]


def read_cached(lab: Lab, name: str, source: str = "") -> bytes | None:
    """None unless it is whole, and this code made it from the same `source`."""
    with suppress(OSError):
        seal, _, content = (_folder(lab) / name).read_bytes().partition(b"\n")
        if seal == _seal(source, content):
            return content
    return None


def write_cached(lab: Lab, name: str, content: bytes, source: str = "") -> None:
    """A read-only or full disk only costs time."""
    with suppress(OSError):
        sealed = _seal(source, content) + b"\n" + content
        write_atomically(_folder(lab) / name, sealed, durably=False)


def drop_other_cached(lab: Lab, folder: str, names: Collection[str]) -> None:
    with suppress(OSError):
        for path in (_folder(lab) / folder).glob("[!.]*"):
            if path.name not in names:
                path.unlink()


def _folder(lab: Lab) -> Path:
    return lab.results / ".summaries"


def _seal(source: str, content: bytes) -> bytes:
    return hashlib.sha256(_code() + source.encode() + content).hexdigest().encode()


@cache
def _code() -> bytes:
    """A checkout changes without a change of version."""
    folders = ("report/analysis", "report/history", "results")
    paths = [path for folder in folders for path in (_PACKAGE / folder).rglob("*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()
