"""One command's hold on its hosts: a scratch folder that it, its workers and its keeper share."""

import fcntl
import getpass
import json
import os
import secrets
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from smmlab.core.files import locked, write_atomically
from smmlab.hosts.lease.processes import Process

_RELEASE_SECONDS = 30


@dataclass(frozen=True)
class LeaseSet:
    folder: Path

    def begin(self, owner: int, command: Sequence[str]) -> None:
        """It lasts until `end`, or until that process is gone."""
        self.leases.mkdir(parents=True, exist_ok=True)
        self._write("owner", asdict(Process.of(owner)))
        holder = {
            "user": _user(),
            "controller": socket.gethostname(),
            "command": shlex.join(command),
            "process": owner,
        }
        self._write("holder", {"token": secrets.token_hex(16), **holder})

    def end(self) -> None:
        """Returns once the leases have been given back."""
        self._over.touch()
        if renewer := self.renewer:
            renewer.wait(_RELEASE_SECONDS)

    @property
    def is_over(self) -> bool:
        return self._over.exists() or not self.folder.exists()

    @property
    def leases(self) -> Path:
        return self.folder / "leases"

    @property
    def owner(self) -> Process | None:
        return self._process("owner")

    @property
    def renewer(self) -> Process | None:
        return self._process("keeper")

    def credentials(self) -> tuple[str, str]:
        """The token that proves a lease to be ours, and the line that names us to others."""
        holder = json.loads((self.folder / "holder").read_text())
        holder["since"] = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        holder["keeper"] = (renewer := self.renewer) and asdict(renewer)
        return holder.pop("token"), json.dumps(holder)

    def start_renewer(self) -> None:
        with locked(self.folder / "keeper.lock"):
            if (renewer := self.renewer) and not renewer.has_ended:
                return
            # In a session of its own: it must outlast whatever ends the command, to tidy up.
            started = subprocess.Popen(
                [sys.executable, "-P", "-m", "smmlab.hosts.lease.renewer", str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self._write("keeper", asdict(Process.of(started.pid)))

    def refuse(self, host: str, reason: str) -> None:
        """For the rest of the lease set: what it did before may no longer hold."""
        write_atomically(self.folder / "refused" / host, reason, durably=False)

    def refusal(self, host: str) -> str | None:
        path = self.folder / "refused" / host
        return path.read_text() if path.exists() else None

    def add_host(self, host: str, seconds: float) -> None:
        write_atomically(self.folder / "hosts" / host, str(seconds), durably=False)

    def lease_seconds(self, host: str) -> float | None:
        """None for a host that this command does not lease."""
        path = self.folder / "hosts" / host
        return float(path.read_text()) if path.exists() else None

    @contextmanager
    def working(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        with self._workers.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def wait_for_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                with self._workers.open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                time.sleep(0.05)
            except FileNotFoundError:
                return

    @property
    def _over(self) -> Path:
        return self.folder / "over"

    @property
    def _workers(self) -> Path:
        return self.folder / "workers.lock"

    def _write(self, name: str, value: object) -> None:
        write_atomically(self.folder / name, json.dumps(value), durably=False)

    def _process(self, name: str) -> Process | None:
        try:
            return Process(**json.loads((self.folder / name).read_text()))
        except FileNotFoundError:
            return None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
