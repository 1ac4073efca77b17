"""One command's leases: a scratch folder that it, its workers and its renewer share."""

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
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, cast

from smmlab.core.files import locked, try_lock, write_atomically
from smmlab.hosts.lease.processes import Process
from smmlab.hosts.passwords import Passwords, passwords_of

_RELEASE_SECONDS = 30
_WORKERS_LOCK = "workers.lock"
_PASSWORDS = "passwords.fifo"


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
        (self.folder / "over").touch()
        if renewer := self.renewer:
            renewer.wait(_RELEASE_SECONDS)

    @property
    def is_over(self) -> bool:
        return (self.folder / "over").exists() or not self.folder.exists()

    @property
    def leases(self) -> Path:
        return self.folder / "leases"

    @property
    def owner(self) -> Process | None:
        return self._process("owner")

    @property
    def renewer(self) -> Process | None:
        return self._process("renewer")

    def credentials(self) -> tuple[str, str]:
        """The token that proves a lease to be ours, and the line that names us to others."""
        holder = json.loads((self.folder / "holder").read_text())
        holder["since"] = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        holder["keeper"] = self._read("renewer")  # other controllers know it by this name
        return holder.pop("token"), json.dumps(holder)

    def start_renewer(self, login: str = "") -> None:
        """It gets that host's passwords through a named pipe, so that no file holds them."""
        with locked(self.folder / "renewer.lock"):
            if not (self.folder / _PASSWORDS).exists():
                os.mkfifo(self.folder / _PASSWORDS, 0o600)
            # Opened for both, it never blocks, and the renewer's end never reads as finished.
            with (self.folder / _PASSWORDS).open("r+b", buffering=0) as pipe:
                if not (renewer := self.renewer) or renewer.has_ended:
                    self._write("renewer", asdict(Process.of(self._launch_renewer(pipe))))
                if (passwords := passwords_of(login)) != Passwords():
                    pipe.write(f"{json.dumps([login, asdict(passwords)])}\n".encode())

    def _launch_renewer(self, passwords: IO[bytes]) -> int:
        # In a session of its own: it must outlast whatever ends the command, to tidy up.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "smmlab.hosts.lease.renewer", str(self.folder)],
            stdin=passwords,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ).pid

    def refuse(self, host: str, reason: str) -> None:
        """Bars the host for the rest of the command, as what that did to it may be undone."""
        self._write(f"refused/{host}", reason)

    def refusal(self, host: str) -> str | None:
        return cast(str | None, self._read(f"refused/{host}"))

    def add_host(self, host: str, seconds: float) -> None:
        self._write(f"hosts/{host}", seconds)

    def lease_seconds(self, host: str) -> float | None:
        """None for a host that this command does not lease."""
        return cast(float | None, self._read(f"hosts/{host}"))

    @contextmanager
    def worker_lock(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        with (self.folder / _WORKERS_LOCK).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def wait_for_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with suppress(FileNotFoundError), (self.folder / _WORKERS_LOCK).open() as lock:
            while not try_lock(lock.fileno()) and time.monotonic() < deadline:
                time.sleep(0.05)

    def _write(self, name: str, value: object) -> None:
        write_atomically(self.folder / name, json.dumps(value), durably=False)

    def _read(self, name: str) -> Any:
        with suppress(FileNotFoundError):
            return json.loads((self.folder / name).read_text())
        return None

    def _process(self, name: str) -> Process | None:
        fields = self._read(name)
        return Process(**fields) if fields else None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
