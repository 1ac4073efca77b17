"""What a command holds while its playbooks run: the lab's lock, and its set of leases."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from smmlab.ansible.shown_command import shown_command
from smmlab.core.errors import UsageError
from smmlab.core.files import try_lock
from smmlab.core.places import Lab
from smmlab.core.state_folder import make_state_folder
from smmlab.hosts.lease.lease_set import LeaseSet

LEASE_SET_VARIABLE = "SMMLAB_LEASE_SET"
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class LabLock:
    lease_set: LeaseSet
    lock: int | None
    wait_until: float

    @property
    def seconds_left(self) -> float:
        """The seconds that are left of the wait."""
        return max(0, self.wait_until - time.monotonic())


@dataclass(frozen=True)
class LabHolder:
    command: str
    process: int
    since_ns: int


_held: dict[Path, LabLock] = {}


@contextmanager
def lock_lab(lab: Lab, *, wait: float, exclusive: bool) -> Iterator[LabLock]:
    """Within another exclusive hold on this lab, it is that one."""
    if exclusive and lab.root in _held:
        yield _held[lab.root]
        return
    until = time.monotonic() + wait
    with (
        _locked_file(lab, until) if exclusive else nullcontext() as lock,
        tempfile.TemporaryDirectory(prefix="smmlab-", ignore_cleanup_errors=True) as scratch,
    ):
        lab_lock = LabLock(LeaseSet(Path(scratch)), lock, until)
        lab_lock.lease_set.begin(os.getpid(), shown_command("smmlab", sys.argv[1:]))
        if exclusive:
            _held[lab.root] = lab_lock
        try:
            yield lab_lock
        finally:
            if exclusive:
                del _held[lab.root]
            lab_lock.lease_set.end()


def lab_holder(lab: Lab) -> LabHolder | None:
    """It does not try the lock, as a command that started just then would find the lab in use."""
    path = lab.state / "lock"
    with suppress(OSError):
        if found := re.fullmatch(
            r"`(.*)` \(process (\d+)\)", path.read_text("utf-8", "replace"), re.S
        ):
            lock = path.stat()
            for descriptor in Path(f"/proc/{found[2]}/fd").iterdir():
                with suppress(OSError):  # it was closed meanwhile
                    if os.path.samestat(descriptor.stat(), lock):
                        return LabHolder(found[1], int(found[2]), lock.st_mtime_ns)
    return None


@contextmanager
def _locked_file(lab: Lab, until: float) -> Iterator[int]:
    make_state_folder(lab)
    path, announced = lab.state / "lock", False
    with path.open("ab", buffering=0) as lock:
        while not try_lock(lock.fileno()):
            busy = f"{lab.root} is in use by {path.read_text(errors='replace') or 'a command'}"
            if time.monotonic() >= until:
                raise UsageError(
                    f"{busy}. --wait DURATION waits {'longer' if announced else 'for it'}"
                )
            if not announced:
                print(f"Waiting, as {busy}", file=sys.stderr, flush=True)
                announced = True
            time.sleep(_POLL_SECONDS)
        with suppress(OSError):  # on a full disk the lock holds all the same
            lock.truncate(0)
            command = " ".join(shown_command("smmlab", sys.argv[1:]))
            lock.write(os.fsencode(f"`{command}` (process {os.getpid()})"))
        yield lock.fileno()
