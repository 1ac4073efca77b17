"""Freeing the cache entries that no lab uses."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from smmlab.core.files import locked, try_lock
from smmlab.core.places import Lab, cache_dir
from smmlab.core.process import run_program
from smmlab.core.stored_files import DamagedFileError
from smmlab.firmware.cache import EntryFiles, entries_folder
from smmlab.firmware.cache_use import last_uses, users_folder
from smmlab.firmware.manifests import find_manifest

_HASH = re.compile(r"\b[0-9a-f]{8,}\b")
_DAY = 86400
Uses = Mapping[Path, Mapping[Path, float]]  # by entry, and then by lab
Outcome = Literal["freed", "recent", "busy"]


class Unused(NamedTuple):
    name: str
    size: int  # in bytes, on the disk
    outcome: Outcome


def clean_cache(keep_days: float, *, dry_run: bool) -> Iterator[Unused]:
    """Goes through the entries that are no lab's latest, and frees those idle for long enough."""
    if not cache_dir().is_dir():
        return
    with locked(cache_dir()):
        uses = {entry: last_uses(entry) for entry in _entries()}
        for entry, idle in _idle_seconds(uses).items():
            if idle == 0:
                continue
            with _taken(entry, dry_run=dry_run) as is_free:
                name = f"{entry.parts[-3]}/{entry.name}"
                if not is_free or last_uses(entry) != uses[entry]:
                    yield Unused(name, 0, "busy")
                    continue
                parts = _parts(entry)
                size = int(run_program(["du", "-scxB1", *parts]).split()[-2])
                is_recent = idle < keep_days * _DAY
                if not (dry_run or is_recent):
                    run_program(["rm", "-rf", "--one-file-system", *parts])
            yield Unused(name, size, "recent" if is_recent else "freed")


def _entries() -> list[Path]:
    """Only what `cached` has made, and nothing that a link out of the cache leads to."""
    found = set()
    for kind in cache_dir().glob("*/"):
        folder = entries_folder(kind.name)
        if not (kind.is_symlink() or folder.is_symlink()):
            marks = [*folder.glob(".*.lock"), *folder.glob(".*.users")]
            found |= {folder / mark.stem.removeprefix(".") for mark in marks}
    return sorted(found)


def _idle_seconds(uses: Uses) -> dict[Path, float]:
    """How long the labs have used other versions of each entry instead. 0 if one still needs it.

    That goes by a lab's own last use, so a lab that has rested for a year loses nothing by it.
    """
    labs = set(filter(_may_exist, {lab for by_lab in uses.values() for lab in by_lab}))
    newest: dict[tuple[Path, str], float] = defaultdict(float)
    for entry in uses:
        # A build that failed has replaced nothing.
        if EntryFiles(entry).digests.exists():
            for lab, used in uses[entry].items():
                newest[lab, _family(entry)] = max(newest[lab, _family(entry)], used)

    def idle(entry: Path) -> float:
        if any(_is_installed(entry, Lab(lab)) for lab in labs & uses[entry].keys()):
            return 0
        if not uses[entry]:
            return time.time() - _parts(entry)[0].lstat().st_mtime
        gaps = [newest[lab, _family(entry)] - t for lab, t in uses[entry].items() if lab in labs]
        return max(0, min(gaps, default=float("inf")))

    return {entry: idle(entry) for entry in uses}


def _is_installed(entry: Path, lab: Lab) -> bool:
    """A lab may hold ROMs of one board for several hosts, and a Libreboot is slow to make again."""
    build_ids = _HASH.findall(entry.name) if entry.parent == entries_folder("firmware") else []
    with suppress(DamagedFileError, OSError):
        return any(find_manifest(lab, build_id) for build_id in build_ids)
    return True


def _family(entry: Path) -> str:
    """What all its versions have in common."""
    return f"{entry.parts[-3]}/{_HASH.sub('', entry.name)}"


def _may_exist(lab: Path) -> bool:
    with suppress(OSError):
        return lab.is_dir()
    return True


def _parts(entry: Path) -> list[Path]:
    """The digests come first, so that an entry that is half removed is never taken for whole."""
    files = EntryFiles(entry)
    is_root = entry.parent == entries_folder("roots")
    objects = entries_folder("objects").glob(f"{entry.name}-*") if is_root else ()
    own = (each for each in objects if each.resolve().is_relative_to(cache_dir().resolve()))
    parts = [files.digests, entry, files.partial, files.log, *own, files.lock, users_folder(entry)]
    return list(filter(os.path.lexists, parts))


@contextmanager
def _taken(entry: Path, *, dry_run: bool) -> Iterator[bool]:
    """Whether no command is using or building it. If so, none can start to meanwhile."""
    if not dry_run:
        users_folder(entry).mkdir(exist_ok=True)
    with ExitStack() as stack:
        locks = filter(Path.exists, [users_folder(entry), EntryFiles(entry).lock])
        descriptors = [os.open(path, os.O_RDONLY) for path in locks]
        for descriptor in descriptors:
            stack.callback(os.close, descriptor)
        yield all(map(try_lock, descriptors))
