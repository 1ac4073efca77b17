"""Taking turns on machines, with every lab, user and controller that measures on them."""

import os
import random
import re
import select
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, cast

from smmlab.core.errors import HostLostError, LabError
from smmlab.hosts.shell import Session

_SILENCE_SECONDS = 60
_ANSWER_SECONDS = 90
_ATTEMPTS = 6
# The lock is on the network namespace itself. Any user can open that, it needs no file, and it is
# one thing by whatever name or address the machine is reached. The kernel frees it when this ends:
# with its connection, or when the controller falls silent.
_STEWARD = f"""
exec 9</proc/self/ns/net || exit
read -r boot </proc/sys/kernel/random/boot_id
echo "machine $boot $(readlink /proc/self/ns/net)"
while read -r -t {_SILENCE_SECONDS} seconds; do
  [ -z "$seconds" ] || {{ flock --wait "$seconds" 9 && echo turn ours || echo "turn $?"; }}
done
"""


class _RemoteLock:
    """Our process on one machine."""

    def __init__(self, machine: Session) -> None:
        self.name = machine.name
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            machine.launcher, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0
        )
        self._unread = b""
        self.tell(f"exec bash -c {shlex.quote(_STEWARD)}")

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def tell(self, line: str) -> None:
        with suppress(OSError, ValueError):  # it has ended, which its next answer will show
            cast(IO[bytes], self._process.stdin).write(f"{line}\n".encode())

    def answer(self, word: str) -> str:
        stream = cast(IO[bytes], self._process.stdout).fileno()
        while not (found := re.search(rf"^{word} (.*)\n".encode(), self._unread, re.MULTILINE)):
            ready = select.select([stream], [], [], _ANSWER_SECONDS)[0]
            if not (ready and (more := os.read(stream, 4096))):
                said = self._unread.decode(errors="replace").strip()[-1000:]
                raise HostLostError(f"cannot reach {self.name}: {said or 'it fell silent'}")
            self._unread += more
        self._unread = self._unread[found.end() :]
        return found[1].decode()

    def try_for(self, seconds: int) -> bool:
        self.tell(str(seconds))
        answer = self.answer("turn")
        if answer not in ("ours", "1"):
            raise LabError(f"cannot take a turn on {self.name}: flock failed with status {answer}")
        return answer == "ours"

    def close(self) -> None:
        with self._process:
            self._process.kill()


class MachineLock:
    def __init__(self, machines: Sequence[Session], say: Callable[[str], None]) -> None:
        self._machines = {machine.launcher: machine for machine in machines}.values()
        self._say = say
        self._stewards: list[_RemoteLock] = []
        self._kept: list[_RemoteLock] = []

    @property
    def is_held(self) -> bool:
        return bool(self._kept) and all(steward.is_alive for steward in self._kept)

    def take(self) -> None:
        """All anew, in an order that every controller shares, so that none can deadlock."""
        self.give_up()
        by_identity = dict(map(self._reach, self._machines))
        ordered = [steward for _, steward in sorted(by_identity.items())]
        for steward in ordered:
            if not steward.try_for(0):
                self._say(f"waiting for another measurement on {steward.name}")
                while not steward.try_for(_SILENCE_SECONDS // 4):
                    pass
        self._kept = ordered

    def give_up(self) -> None:
        stewards, self._stewards, self._kept = self._stewards, [], []
        for steward in stewards:
            steward.close()

    def send_heartbeats(self, done: threading.Event) -> None:
        while not done.wait(_SILENCE_SECONDS / 4):
            for steward in self._stewards:
                steward.tell("")

    def _reach(self, machine: Session, attempts: int = _ATTEMPTS) -> tuple[str, _RemoteLock]:
        steward = _RemoteLock(machine)
        try:
            identity = steward.answer("machine")
        except HostLostError as error:
            steward.close()
            # sshd turns connections away while many are logging in, as to a shared load host.
            if attempts == 1 or "kex_exchange_identification" not in str(error):
                raise
            time.sleep(random.uniform(0.5, 2))
            return self._reach(machine, attempts - 1)
        self._stewards.append(steward)
        return identity, steward


@contextmanager
def lock_machines(machines: Sequence[Session], say: Callable[[str], None]) -> Iterator[MachineLock]:
    """The sessions only say how each machine is reached."""
    lock, done = MachineLock(machines, say), threading.Event()
    threading.Thread(target=lock.send_heartbeats, args=(done,), daemon=True).start()
    try:
        lock.take()
        yield lock
    finally:
        done.set()
        lock.give_up()
