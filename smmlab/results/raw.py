"""A run's raw output: loose files under raw/, or once it is old, the same names in raw.zip."""

import os
import re
import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from smmlab.errors import LabError
from smmlab.files import locked, sync_folder
from smmlab.places import Lab
from smmlab.results.labels import counted
from smmlab.results.store import result_folders, time_in_name

RAW_NAME = re.compile(r"raw/[A-Za-z0-9_%~-][A-Za-z0-9_%~.-]{0,240}\.txt")
_ARCHIVE = "raw.zip"
_FOLDERS = ("raw", "scans/raw", "audits/raw")


class RawOutput:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def read(self, name: str) -> str | None:
        """Only what really lies in the run's folder, whatever a sample or a link says."""
        path = self._folder / name
        if not RAW_NAME.fullmatch(name) or path.resolve() != path:
            return None
        if path.is_file():
            return path.read_text(errors="replace")
        if self._archive and name in self._archive.NameToInfo:
            return self._archive.read(name).decode(errors="replace")
        return None

    @cached_property
    def _archive(self) -> zipfile.ZipFile | None:
        path = self._folder / _ARCHIVE
        return _opened(path) if path.is_file() and not path.is_symlink() else None


def tidy_raw_output(lab: Lab, compress_after: int | None, prune_after: int | None) -> str:
    """By each run's age in days. Samples, plans, scans and audits are never touched."""
    compressed = pruned = 0
    for folder in result_folders(lab):
        if not (started := time_in_name(folder.path.name)):
            continue
        age = datetime.now(UTC) - started
        if prune_after is not None and age > timedelta(prune_after):
            pruned += _prune(folder.path)
        elif compress_after is not None and age > timedelta(compress_after):
            compressed += _compress(folder.path)
    return f"raw output compressed in {counted(compressed, 'run')} and pruned in {pruned}"


def _loose_folders(folder: Path) -> list[Path]:
    paths = (folder.resolve() / name for name in _FOLDERS)
    return [path for path in paths if path.is_dir() and path.resolve() == path]


def _prune(folder: Path) -> bool:
    loose, archive = _loose_folders(folder), folder / _ARCHIVE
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
    with _opened(archive) as old:
        for member in old.infolist():
            if member.filename not in replaced:
                new.writestr(member, old.read(member))


def _opened(archive: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(archive)
    except zipfile.BadZipFile as error:
        raise LabError(f"{archive} is damaged: {error}") from error
