"""A run's raw output: loose files under raw/, or once it is old, the same names in raw.zip."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from smmlab.core.files import locked, sync_folder
from smmlab.core.places import Lab
from smmlab.results import clock
from smmlab.results.damage import Damage, DamagedError, collected_damage, skipping_damage
from smmlab.results.labels import counted
from smmlab.results.store import result_folders, time_in_name

RAW_NAME = re.compile(r"raw/[A-Za-z0-9_%~-][A-Za-z0-9_%~.-]{0,240}\.txt")
_ARCHIVE = "raw.zip"
_FOLDERS = ("raw", "scans/raw", "audits/raw")
_CLOCK_JUMP = timedelta(3 * 365)


class RawOutput:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._archive_path = folder / _ARCHIVE

    def read(self, name: str) -> str | None:
        """Reads only inside the run's folder, wherever a sample or a link points."""
        path = self._folder / name
        if not RAW_NAME.fullmatch(name) or path.resolve() != path:
            return None
        if path.is_file():
            return path.read_text(errors="replace")
        with skipping_damage(), _reading(self._archive_path):
            if self._archive and name in self._archive.NameToInfo:
                return self._archive.read(name).decode(errors="replace")
        return None

    @cached_property
    def _archive(self) -> zipfile.ZipFile | None:
        path = self._archive_path
        return zipfile.ZipFile(path) if path.is_file() and not path.is_symlink() else None


def tidy_raw_output(
    lab: Lab, compress_after: int | None, prune_after: int | None, spared: Collection[str] = ()
) -> str:
    """Compresses or deletes raw output by its run's age in days. Nothing else is touched."""
    compressed = pruned = 0
    now = clock.now()
    times = {f: time for f in result_folders(lab) if (time := time_in_name(f.path.name))}
    past = sorted(time for time in (*times.values(), now) if time <= now)
    jumps = [(a, b) for a, b in pairwise(past) if b - a > _CLOCK_JUMP]
    for folder, started in times.items():
        if folder.path.name in spared:
            continue
        # A run dated in the future has no known age, and compressing it loses nothing.
        age = timedelta.max if clock.is_future(started) else now - started
        with skipping_damage():
            if prune_after is not None and _least_age(started, now, jumps) > timedelta(prune_after):
                pruned += _prune(folder.path)
            elif compress_after is not None and age > timedelta(compress_after):
                compressed += _compress(folder.path)
    return f"raw output compressed in {counted(compressed, 'run')} and pruned in {pruned}"


def _least_age(
    started: datetime, now: datetime, jumps: list[tuple[datetime, datetime]]
) -> timedelta:
    """Years without a run may be a clock that is ahead, which must not get everything pruned."""
    return now - started - sum((b - a for a, b in jumps if a >= started), timedelta())


def damaged_archives(lab: Lab) -> list[Damage]:
    with collected_damage() as found:
        for archive in sorted(lab.results.glob(f"*/{_ARCHIVE}")):
            with skipping_damage():
                _check_archive(archive)
    return found


def _loose_folders(folder: Path) -> list[Path]:
    paths = (folder.resolve() / name for name in _FOLDERS)
    return [path for path in paths if path.is_dir() and path.resolve() == path]


def _prune(folder: Path) -> bool:
    loose, archive = _loose_folders(folder), folder / _ARCHIVE
    _check_archive(archive)
    found = bool(loose) or archive.exists()
    for path in loose:
        shutil.rmtree(path)
    archive.unlink(missing_ok=True)
    return found


def _compress(folder: Path) -> bool:
    """The files go only once the archive that holds them is on the disk."""
    if not _loose_folders(folder):
        return False
    archive, scratch = folder / _ARCHIVE, folder / f".{_ARCHIVE}.new"
    with locked(folder / ".lock"):
        loose = _loose_folders(folder)
        files = {
            str(path.relative_to(folder.resolve())): path
            for each in loose
            for path in sorted(each.glob("*.txt"))
            if path.is_file() and not path.is_symlink()
        }
        if not files:
            return False
        _check_archive(archive)
        try:
            with scratch.open("wb") as stream:
                with zipfile.ZipFile(
                    stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
                ) as new:
                    if archive.exists():
                        _copy_others(archive, new, files)
                    for name, path in files.items():
                        new.write(path, name)
                stream.flush()
                os.fsync(stream.fileno())
            scratch.replace(archive)
        finally:
            scratch.unlink(missing_ok=True)
        sync_folder(folder)
        for path in files.values():
            path.unlink()
        for each in loose:
            if not any(each.iterdir()):
                each.rmdir()
    return True


def _copy_others(archive: Path, new: zipfile.ZipFile, replaced: dict[str, Path]) -> None:
    with zipfile.ZipFile(archive) as old:
        for member in old.infolist():
            if member.filename not in replaced:
                new.writestr(member, old.read(member))


def _check_archive(archive: Path) -> None:
    if not archive.is_file() or archive.is_symlink():
        return
    with _reading(archive), zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            opened.read(member)


@contextmanager
def _reading(archive: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise DamagedError(Damage(archive, "is damaged: it is not a whole ZIP file")) from error
