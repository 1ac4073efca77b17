"""Naming a process so that a reused pid, or one on another machine, is never taken for it."""

import os
import select
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Process:
    pid: int
    started: str
    realm: str  # the boot and namespace in which that pid means this process

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid, _start_time(pid) or "", _this_realm())

    @property
    def has_ended(self) -> bool:
        """False if that cannot be known from here."""
        return self.realm == _this_realm() and _start_time(self.pid) != self.started

    def descriptor(self) -> int | None:
        """It becomes readable when the process ends. None if it has."""
        try:
            descriptor = os.pidfd_open(self.pid)
        except ProcessLookupError:
            return None
        if self.has_ended:
            os.close(descriptor)
            return None
        return descriptor

    def wait(self, seconds: float) -> bool:
        """Returns whether it ended in that time."""
        if (descriptor := self.descriptor()) is None:
            return True
        try:
            return bool(select.select([descriptor], [], [], seconds)[0])
        finally:
            os.close(descriptor)


def _this_realm() -> str:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    # Another user's processes may be hidden.
    return f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.geteuid()}"


def _start_time(pid: int) -> str | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if fields[0] == b"Z" else fields[19].decode()
