"""Where a VM lives: a machine, and a folder there that holds its chip, disk and kernel."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from smmlab.core.files import locked, write_atomically
from smmlab.core.places import CONTROLLER, Lab
from smmlab.core.stored_files import DamagedFileError, read_json
from smmlab.hosts.shell import Completed, Session, Shell
from smmlab.hosts.ssh import SshTarget

DISK = "disk.img"
_REMOTE_FOLDERS = "/var/lib/smmlab-vms"


class Placement(BaseModel):
    """Kept with its SSH settings, so that a VM can be stopped after the inventory forgets it."""

    machine: str = CONTROLLER
    ssh: SshTarget | None = None  # None on the controller, whatever the inventory calls that
    # It is removed when the VM moves.
    remote_folder: str = Field("", pattern=rf"^$|^{_REMOTE_FOLDERS}/\w[\w.-]*$")
    lab_root: str = ""

    def session(self, host: str) -> Session:
        if self.ssh is None:
            return Session(self.machine)
        session = self.ssh.session(root=True)
        session.name = f"{self.machine}, the machine that runs {host}"
        return session

    def folder(self, lab: Lab, host: str) -> str:
        return self.remote_folder or str(lab.host_state(host))


@dataclass(frozen=True)
class VmFolder:
    machine: str
    shell: Shell
    path: str
    is_remote: bool

    def run(
        self, argv: Sequence[str], *, stdin: bytes = b"", timeout: float = 60, brief: bool = False
    ) -> Completed:
        inside = ["env", f"--chdir={self.path}", *argv]
        return self.shell.run(inside, stdin=stdin, timeout=timeout, brief=brief)

    def has(self, *names: str) -> bool:
        """A command that fails must not read as "absent", or a chip would be given up."""
        absent = 'for path; do [ -e "$path" ] || echo "$path"; done'
        paths = (f"{self.path}/{name}" for name in names)
        return not self.shell.run(["sh", "-c", absent, "sh", *paths]).check().output


@contextmanager
def open_vm_folder(lab: Lab, host: str) -> Iterator[VmFolder]:
    placed = read_placement(lab, host)
    with placed.session(host) as shell:
        yield VmFolder(placed.machine, shell, placed.folder(lab, host), placed.ssh is not None)


def new_placement(host: str, machine: str, ssh: SshTarget | None) -> Placement:
    """Two labs may each have a vm1 on one machine."""
    folder = f"{_REMOTE_FOLDERS}/{host}-{secrets.token_hex(8)}" if ssh else ""
    return Placement(machine=machine, ssh=ssh, remote_folder=folder)


def placement_file(lab: Lab, host: str) -> Path:
    return lab.host_state(host) / "placement.json"


def read_placement(lab: Lab, host: str) -> Placement:
    placed = _stored(lab, host)
    original = Lab(Path(placed.lab_root))
    # A lab that was moved keeps its VM. A copy must leave it to the original.
    if (
        placed.remote_folder
        and original.root.resolve() != lab.root.resolve()
        and _stored(original, host).remote_folder == placed.remote_folder
    ):
        return Placement()
    return placed


def machine_of(lab: Lab, host: str) -> str:
    """The controller has one name here, whatever the inventory calls it."""
    placed = read_placement(lab, host)
    return placed.machine if placed.ssh else CONTROLLER


def write_placement(lab: Lab, host: str, placed: Placement) -> None:
    owned = placed.model_copy(update={"lab_root": str(lab.root.resolve())})
    write_atomically(placement_file(lab, host), owned.model_dump_json(indent=2), mode=0o600)


def lock_route(lab: Lab, host: str) -> AbstractContextManager[None]:
    """`status` brings the way to a VM up to date too, and may do so while `up` changes it."""
    return locked(lab.host_state(host) / ".route.lock")


def placement_record(lab: Lab, host: str) -> Placement | None:
    advice = (
        f"Put it back. If {host} runs on the controller, you can just delete it. If it runs on "
        f"another machine, first end the QEMU that {_REMOTE_FOLDERS}/{host}-*/qemu.pid names "
        "there; `smmlab up` then makes a new VM"
    )
    return read_json(placement_file(lab, host), Placement, advice)


def _stored(lab: Lab, host: str) -> Placement:
    try:
        return placement_record(lab, host) or Placement()
    except DamagedFileError:
        if (lab.host_state(host) / DISK).exists():  # only a VM on the controller has it here
            return Placement()
        raise
