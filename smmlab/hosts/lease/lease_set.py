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
from typing import Any, cast

from smmlab.core.files import locked, try_lock, write_atomically
from smmlab.hosts.lease.processes import Process

_RELEASE_SECONDS = 30
_WORKERS_LOCK = "workers.lock"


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

    def start_renewer(self) -> None:
        with locked(self.folder / "renewer.lock"):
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
            self._write("renewer", asdict(Process.of(started.pid)))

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
