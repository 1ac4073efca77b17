"""Locking machines against every other lab, user and controller that measures on them.

This is not a lease. A lease is a file, so it outlasts a reboot and needs root. This lock is the
kernel's, so it needs no privilege and ends with its connection.
"""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from smmlab.core.errors import HostLostError
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Session

_IDLE_SECONDS = 60
_CONNECT_SECONDS = 8
_BUSY = 1  # flock's exit status
# The lock is on the network namespace itself. Any user can open that, it needs no file, and it is
# one thing by whatever name or address the machine is reached. This prints the machine's identity.
_OPEN = (
    "exec 9</proc/self/ns/net && "
    'echo "$(cat /proc/sys/kernel/random/boot_id) $(readlink /proc/self/ns/net)"'
)


class MachineLock:
    def __init__(self, machines: Sequence[Session], say: Callable[[str], None]) -> None:
        self._machines = {machine.launcher: machine for machine in machines}
        self._say = say
        self._shells: list[Session] = []
        self._taken = False

    @property
    def is_held(self) -> bool:
        return self._taken and all(shell.is_alive for shell in self._shells)

    def take(self) -> None:
        """Locks every machine anew, in an order that all controllers share, so none deadlocks."""
        self.release()
        by_identity = {}
        for machine in self._machines.values():
            shell = _connect(Session(machine.name, machine.launcher, machine.login))
            self._shells.append(shell)
            by_identity[shell.run(["eval", _OPEN], brief=True).check().stdout] = shell
        for _, shell in sorted(by_identity.items()):
            if not _try_lock(shell, 0):
                self._say(f"waiting for another measurement on {shell.name}")
                while not _try_lock(shell, _IDLE_SECONDS // 4):
                    pass
        self._taken = True

    def release(self) -> None:
        shells, self._shells, self._taken = self._shells, [], False
        for shell in shells:
            shell.close()

    def send_heartbeats(self, done: threading.Event) -> None:
        while not done.wait(_IDLE_SECONDS / 4):
            for shell in self._shells:
                shell.send_heartbeat()


def _connect(shell: Session) -> Session:
    """sshd turns connections away while many are logging in, as they do to a shared load host."""
    deadline = time.monotonic() + _CONNECT_SECONDS
    while True:
        try:
            shell.end_when_idle(_IDLE_SECONDS)
            return shell
        except HostLostError:
            if time.monotonic() > deadline:
                raise
        time.sleep(random.uniform(0.5, 2))


def _try_lock(shell: Session, seconds: int) -> bool:
    ran = shell.run(["flock", "--wait", str(seconds), "9"], brief=True)
    if ran.status != _BUSY:
        ran.check(f"cannot take a turn on {shell.name}")
    return ran.status == 0


@contextmanager
def lock_machines(machines: Sequence[Session], say: Callable[[str], None]) -> Iterator[MachineLock]:
    """The sessions only say how each machine is reached. The lock opens its own."""
    lock, done = MachineLock(machines, say), threading.Event()
    threading.Thread(target=lock.send_heartbeats, args=(done,), daemon=True).start()
    try:
        lock.take()
        yield lock
    finally:
        done.set()
        lock.release()


def lock_host_machines(host: Host, *others: Session) -> AbstractContextManager[MachineLock]:
    """Locks the machine that runs the host, and the others that its work needs to itself."""
    elsewhere = [each for each in others if each.name != host.name]
    return lock_machines([host.machine_shell(), *elsewhere], host.say)
