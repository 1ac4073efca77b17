"""Cache entries: named by their inputs, built once, and checked before each use."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.files import locked, sha256_of
from smmlab.core.places import cache_dir
from smmlab.core.process import run_program
from smmlab.firmware.cache_use import record_use
from smmlab.firmware.digests import matches_digests, record_digests

_NOT_SOURCE = {"build", "out", "tests", "__pycache__"}
_may_build = ContextVar("may_build", default=True)


class _NotCachedError(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    path: Path
    built: bool


@dataclass(frozen=True)
class EntryFiles:
    """Those beside an entry."""

    entry: Path

    @property
    def digests(self) -> Path:
        """Written last, so an entry that has digests was finished and is on the disk."""
        return self.entry.with_name(f"{self.entry.name}.digests.json")

    @property
    def log(self) -> Path:
        return self.entry.with_name(f"{self.entry.name}.log")

    @property
    def lock(self) -> Path:
        return self.entry.with_name(f".{self.entry.name}.lock")

    @property
    def partial(self) -> Path:
        return self.entry.with_name(f".{self.entry.name}.partial")


def source_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.endswith("~") or path.name in _NOT_SOURCE:
            continue
        yield from source_files(path) if path.is_dir() else [path]


def content_key(*inputs: object) -> str:
    """A short hash of JSON values. A path stands for the content of that file or folder."""
    text = json.dumps(inputs, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _content(path: Path) -> object:
    if path.is_file():
        return sha256_of(path)
    return {str(file.relative_to(path)): sha256_of(file) for file in source_files(path)}


def entries_folder(kind: str) -> Path:
    """Apart from the entries of an older smmlab, which have no digests and may be in use."""
    return cache_dir() / kind / "checked"


def cached(
    kind: str, name: str, build: Callable[[Path, Path], None], *, check: bool = True
) -> Entry:
    """Call `build(folder, log)` unless the entry is whole. Labs that share the cache take turns.

    `check=False` saves reading a large entry, for a caller that only wants it to exist.
    """
    entry = entries_folder(kind) / name
    files = EntryFiles(entry)
    digests, log, partial = files.digests, files.log, files.partial
    # A question about an entry that is absent must leave nothing behind, as `--check` asks it.
    if _may_build.get() or digests.is_file():
        record_use(entry)

    def is_usable() -> bool:
        if check:
            return matches_digests(entry, digests)
        return digests.is_file() and entry.is_dir()

    if is_usable():
        return Entry(entry, built=False)
    if not _may_build.get():
        raise _NotCachedError
    with locked(files.lock):
        if is_usable():
            return Entry(entry, built=False)
        log.write_text("The last build was damaged or incomplete.\n" if entry.exists() else "")
        digests.unlink(missing_ok=True)
        _remove(partial)
        partial.mkdir()
        build(partial, log)
        # One call, as a source tree has too many files to sync each.
        run_program(["sync", "--file-system", partial])
        _remove(entry)
        partial.rename(entry)
        record_digests(entry, digests)
    return Entry(entry, built=True)


def is_cached(get: Callable[[], Entry]) -> bool:
    """Whether `get` would find its entry ready. Nothing is built or fetched."""
    before = _may_build.set(False)
    try:
        get()
    except _NotCachedError:
        return False
    finally:
        _may_build.reset(before)
    return True


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
