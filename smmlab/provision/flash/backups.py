"""Whole-chip backups under backups/HOST/, and second copies. Nothing overwrites or deletes one."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import sync_folder
from smmlab.core.places import Lab, data_dir
from smmlab.firmware.rom.board_checks import board_of, capacity
from smmlab.firmware.rom.gbe import mac_address
from smmlab.firmware.rom.image import Image
from smmlab.results.clock import is_future

UNKNOWN_HOST = "_unknown"  # for a chip that turned out not to be the host's. No host has this name
_HASH_DIGITS = 16
_TIME = "%Y%m%dT%H%M%SZ"


def second_copies(lab: Lab) -> Path:
    """Named by the lab's path, since `git clean` would take any id that the lab had stored."""
    path_hash = hashlib.sha256(os.fsencode(lab.root.resolve())).hexdigest()
    return data_dir() / "backups" / f"{lab.root.resolve().name[:40]}-{path_hash[:8]}"


def backups_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("*Z-*.rom"))


def list_backups(lab: Lab, host: str) -> list[Path]:
    """Oldest first, each before its second copy."""
    paths = backups_in(lab.backups / host) + backups_in(second_copies(lab) / host)
    return sorted(paths, key=lambda path: path.name)


def hosts_with_backups(lab: Lab) -> set[str]:
    folders = [*lab.backups.glob("*/"), *second_copies(lab).glob("*/")]
    return {folder.name for folder in folders} - {UNKNOWN_HOST}


def whole_backups(lab: Lab, host: str) -> Iterator[Image]:
    """Newest first."""
    return (image for _, image in _whole(reversed(list_backups(lab, host))))


def first_firmware(lab: Lab, host: str) -> str | None:
    """The name of the oldest backup that is whole and can start. None if that is in doubt."""
    paths = list_backups(lab, host)
    ahead = [path for path in paths if is_future(_time_of(path))]
    firsts: list[tuple[Path, Image]] = []
    # One that is dated in the future may be older than the others, or newer.
    for dated_alike in (ahead, [path for path in paths if path not in ahead]):
        firsts += islice((pair for pair in _whole(dated_alike) if pair[1].has_reset_vector), 1)
    if len(firsts) > 1:  # the lab's own build came after whatever it replaced
        firsts = [(path, image) for path, image in firsts if not image.build_id]
    return firsts[0][0].name if len(firsts) == 1 else None


def has_backup_of(lab: Lab, host: str, image: Image) -> bool:
    return any(path.name.endswith(_ending(image)) for path in list_backups(lab, host))


def store_backup(lab: Lab, host: str, image: Image) -> Path:
    """Its name sorts after every other's, even if the clock has gone back since."""
    later = (_time_of(path) + timedelta(seconds=1) for path in list_backups(lab, host))
    return _store(lab.backups / host, image, max([datetime.now(UTC), *later]))


def keep_second_copies(lab: Lab, paths: Iterable[Path], say: Callable[[str], None]) -> None:
    """Copy those backups whose firmware the lab cannot build again."""
    for path, image in _whole(paths):
        if image.build_id or image.is_blank:
            continue
        folder = second_copies(lab) / path.parent.name
        before = backups_in(folder)
        try:
            copy = _store(folder, image, _time_of(path))
        except LabError as error:
            raise LabError(f"{error}. XDG_DATA_HOME moves that folder") from None
        if copy not in before:
            say(f"a second copy is in {copy}")


def copy_back_lost(lab: Lab, host: str) -> None:
    """After `git clean`, a second copy is the only one."""
    for path, image in _whole(backups_in(second_copies(lab) / host)):
        if not (lab.backups / host / path.name).exists():
            _store(lab.backups / host, image, _time_of(path))


def load_backup(path: Path) -> Image:
    try:
        image = Image(path.read_bytes())
    except OSError as error:
        raise LabError(f"the backup {path} cannot be read: {error.strerror}") from None
    if not path.name.endswith(_ending(image)):
        raise LabError(f"the backup {path} is damaged: its SHA-256 does not match its name")
    return image


def find_backup(lab: Lab, host: str, name: str, say: Callable[[str], None]) -> Path:
    """A whole copy of one of this host's backups. `name` is its file name or path."""
    stored = list_backups(lab, host)
    ending = "Z-" + Path(name).name.rpartition("Z-")[2]
    faults: list[str] = []
    for path in stored:
        if not path.name.endswith(ending):
            continue
        try:
            load_backup(path)
        except LabError as error:
            faults.append(str(error))
            continue
        for fault in faults:
            say(f"{fault}. It is left as it is, and {path} is used")
        return path
    if faults:
        raise LabError("; ".join(faults) + ". `restore --list` shows any other backups")
    choices = "".join(f"\n  {each}" for each in sorted({path.name for path in stored})) or " none"
    raise UsageError(f"{name} is not a backup of {host}. Its backups are:{choices}")


def _whole(paths: Iterable[Path]) -> Iterator[tuple[Path, Image]]:
    for path in paths:
        with suppress(LabError):
            yield path, load_backup(path)


def _ending(image: Image) -> str:
    return f"-{image.sha256[:_HASH_DIGITS]}.rom"


def _time_of(path: Path) -> datetime:
    with suppress(ValueError):  # a user may have renamed it
        return datetime.strptime(path.name.partition("-")[0], _TIME).replace(tzinfo=UTC)
    return datetime.now(UTC)


def _store(folder: Path, image: Image, time: datetime) -> Path:
    """The name holds the time and the start of the hash, by which damage to it is found."""
    for path, stored in _whole(sorted(folder.glob(f"*Z{_ending(image)}"))):
        if stored == image:
            return path
    while any(folder.glob(f"{time:{_TIME}}-*")):  # names must differ, and sort by age
        time += timedelta(seconds=1)
    path = folder / f"{time:{_TIME}}{_ending(image)}"
    try:
        _write_new(path, image.data)
    except OSError as error:
        raise LabError(f"a backup cannot be stored in {folder}: {error.strerror}") from None
    load_backup(path)
    return path


def _write_new(path: Path, data: bytes) -> None:
    changed = [path.parent, *(new.parent for new in path.parents if not new.exists())]
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as scratch:
        scratch.write(data)
        scratch.flush()
        os.fchmod(scratch.fileno(), 0o400)
        os.fsync(scratch.fileno())
        os.link(scratch.name, path)  # unlike a rename, this never replaces a file
    for folder in changed:
        sync_folder(folder)


def describe(image: Image, *, with_mac: bool = True) -> str:
    board = board_of(image)
    if image.build_id:
        kind = f"smmlab build {image.build_id}"
    elif image.is_coreboot:
        kind = f"coreboot for the {board.title}" if board else "coreboot"
    else:
        kind = "vendor firmware" if image.has_reset_vector else "no firmware that can start"
    text, mac = f"{kind}, {capacity(len(image.data))}", mac_address(image.data)
    return f"{text}, MAC {mac}" if with_mac and mac else text
