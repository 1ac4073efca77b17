"""The process that renews one command's leases, and gives them back when it ends or is killed."""

import io
import json
import math
import select
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from smmlab.core.errors import LabError, LeaseError
from smmlab.hosts.lease.lease import RENEWALS_A_TERM, Lease, LeaseLocation
from smmlab.hosts.lease.lease_set import LeaseSet
from smmlab.hosts.passwords import Passwords, remember_passwords
from smmlab.hosts.shell import Session

_POLL_SECONDS = 0.1
# A connection that a reboot has cut must be given up well within a term.
_GRACE_SECONDS = 3


def renew_all(lease_set: LeaseSet) -> None:
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    owner, done = lease_set.owner, threading.Event()
    threads: dict[Path, threading.Thread] = {}

    def start_new_threads() -> None:
        entries = {*lease_set.leases.glob("*.json")}
        _read_passwords()  # a lease's are sent before its entry is written
        for entry in entries - threads.keys():
            with suppress(FileNotFoundError):
                lease = Lease(lease_set, LeaseLocation(**json.loads(entry.read_text())))
                _ = lease.credentials  # read while the folder is sure to be there
                threads[entry] = threading.Thread(target=_renew_until_done, args=(lease, done))
                threads[entry].start()

    while owner and not (signals or lease_set.is_over or owner.wait(_POLL_SECONDS)):
        start_new_threads()
    start_new_threads()
    lease_set.wait_for_workers(math.inf)  # one may be writing a chip
    start_new_threads()
    done.set()
    for thread in threads.values():
        thread.join()
    if owner and owner.has_ended:
        shutil.rmtree(lease_set.folder, ignore_errors=True)


def _read_passwords() -> None:
    with io.FileIO(sys.stdin.fileno(), closefd=False) as pipe:  # a buffer would hide lines
        while select.select([pipe], [], [], 0)[0]:
            host, passwords = json.loads(pipe.readline())
            remember_passwords(host, Passwords(**passwords))


def _renew_until_done(lease: Lease, done: threading.Event) -> None:
    with lease.session() as shell, suppress(LeaseError):
        shell.grace_seconds = _GRACE_SECONDS
        while not done.wait(lease.location.seconds / RENEWALS_A_TERM):
            _attempt(lease.renew, shell)
        _attempt(lease.release, shell)


def _attempt(action: Callable[[Session], None], shell: Session) -> None:
    """Tries twice if the connection is an old one, which a reboot may have cut."""
    attempts = 2 if shell.is_open else 1
    for _ in range(attempts):
        with suppress(LabError, OSError):
            action(shell)
            return


if __name__ == "__main__":
    renew_all(LeaseSet(Path(sys.argv[1])))
