"""A host's real files, units and users, read with plain commands and compared with those wanted."""

import hashlib
import io
import tarfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from smmlab.hosts.shell import Shell

_ROOT = "0:0"
_NAMED = 3
# A path that is absent gives no line. A link is reported as one, whatever it leads to.
_LIST_FILES = r"""
find "$@" -maxdepth 0 -printf '%p\t%y\t%m\t%U:%G\t%i %C@\t%l\n' -type f -exec sha256sum -- {} +
"""


class FileState(BaseModel, frozen=True):
    kind: str  # as `find -type` names it
    mode: int
    owner: str
    content: str  # a file's SHA-256, or where a link leads


class FoundFile(BaseModel):
    state: FileState
    version: str  # differs after any change, even one that has been undone


class WantedFile(BaseModel):
    """Root owns it. A file with neither `content` nor `src` may hold anything, or be absent."""

    model_config = ConfigDict(extra="ignore")

    path: str
    state: Literal["file", "directory", "link"] = "file"
    mode: str = "0644"
    content: str | None = None
    src: str | None = None  # a file on the controller, or where a link leads

    @property
    def is_optional(self) -> bool:
        return self.state == "file" and self.content is None and self.src is None

    def read_bytes(self) -> bytes:
        return Path(self.src).read_bytes() if self.src else (self.content or "").encode()

    def wanted_state(self) -> FileState:
        if self.state == "link":
            return FileState(kind="l", mode=0o777, owner=_ROOT, content=self.src or "")
        if self.state == "directory":
            return FileState(kind="d", mode=int(self.mode, 8), owner=_ROOT, content="")
        return regular_file_state(self.read_bytes(), int(self.mode, 8))


class Drift(BaseModel):
    """Each path is in at most one of the first three lists."""

    absent: list[str] = []
    wrong_content: list[str] = []
    wrong_permissions: list[str] = []
    absent_users: list[str] = []
    units_to_enable: list[str] = []
    units_to_disable: list[str] = []
    sentences: list[str] = []


def regular_file_state(content: bytes, mode: int) -> FileState:
    return FileState(kind="f", mode=mode, owner=_ROOT, content=hashlib.sha256(content).hexdigest())


def read_files(shell: Shell, paths: Collection[str]) -> dict[str, FoundFile]:
    if not paths:
        return {}
    lines = shell.run(["sh", "-c", _LIST_FILES, "sh", *paths]).stdout.splitlines()
    hashes = {line[66:]: line[:64] for line in lines if "\t" not in line}
    found = {}
    for line in lines:
        if "\t" in line:
            path, kind, mode, owner, version, target = line.split("\t", 5)
            content = hashes.get(path, target)
            state = FileState(kind=kind, mode=int(mode, 8), owner=owner, content=content)
            found[path] = FoundFile(state=state, version=version)
    return found


def find_drift(
    shell: Shell,
    files: Sequence[WantedFile],
    users: Sequence[str] = (),
    enabled_units: Sequence[str] = (),
    disabled_units: Sequence[str] = (),
) -> Drift:
    drift = Drift()
    links = {unit: boot_link(unit) for unit in (*enabled_units, *disabled_units)}
    found = read_files(shell, [*(file.path for file in files), *links.values()])
    for file in files:
        if file.path in found:
            _compare(file, found[file.path].state, drift)
        elif not file.is_optional:
            drift.absent.append(file.path)
    if users:
        listing = shell.run(["getent", "passwd", *users], brief=True).stdout
        known = {line.partition(":")[0] for line in listing.splitlines()}
        drift.absent_users = [user for user in users if user not in known]
    active = _active_units(shell, disabled_units)
    drift.units_to_enable = [unit for unit in enabled_units if links[unit] not in found]
    drift.units_to_disable = [u for u in disabled_units if links[u] in found or u in active]
    summaries = {
        "absent": drift.absent,
        "no such user": drift.absent_users,
        "not enabled": drift.units_to_enable,
        "enabled or running, and not wanted": drift.units_to_disable,
    }
    for fault, names in summaries.items():
        if names:
            others = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
            drift.sentences.append(f"{fault}: {', '.join(names[:_NAMED])}{others}")
    return drift


def pack(files: Sequence[WantedFile], archive: Path) -> None:
    """To be unpacked in a host's root folder."""
    kinds = {"file": tarfile.REGTYPE, "directory": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}
    # Uncompressed, as Ansible's unarchive reads it several times.
    with tarfile.open(archive, "w") as packed:
        for file in files:
            member = tarfile.TarInfo(file.path.lstrip("/"))
            member.type, member.mode = kinds[file.state], int(file.mode, 8)
            member.uname = member.gname = "root"
            content = file.read_bytes() if file.state == "file" else b""
            member.size = len(content)
            if file.state == "link":
                member.linkname = file.src or ""
            packed.addfile(member, io.BytesIO(content))


def _compare(file: WantedFile, found: FileState, drift: Drift) -> None:
    wanted, faults = file.wanted_state(), []
    same_content = (found.kind, found.content) == (wanted.kind, wanted.content)
    # An administrator may have moved a folder elsewhere, and linked to it.
    if found.kind == "l" and (file.state == "directory" or file.is_optional):
        return
    if not same_content and not file.is_optional:
        faults.append("other content")
    if file.state == "link" and same_content:
        return
    if found.mode != wanted.mode:
        faults.append(f"mode {found.mode:04o}, not {wanted.mode:04o}")
    if found.owner != wanted.owner:
        faults.append(f"owner {found.owner}, not root")
    if faults:
        keeps_content = same_content or file.is_optional
        (drift.wrong_permissions if keeps_content else drift.wrong_content).append(file.path)
        drift.sentences.append(f"{file.path} has {'; '.join(faults)}")


def boot_link(unit: str) -> str:
    """systemd's own answer can be one that it has cached."""
    return f"/etc/systemd/system/multi-user.target.wants/{unit}"


def _active_units(shell: Shell, units: Sequence[str]) -> set[str]:
    """None on a host without systemd."""
    if not units:
        return set()
    states = shell.run(["systemctl", "is-active", *units]).stdout.split()
    return {unit for unit, state in zip(units, states, strict=False) if state == "active"}
