"""What a command asks of the Ansible that it starts. It travels in memory, as it holds secrets."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab

LAB_VARIABLE = "SMMLAB_LAB"
_STARTED_IN = str(Path.cwd())  # a night goes on to change directory


@dataclass(frozen=True)
class Request:
    job: Literal["playbook", "own playbook", "inventory", "ssh", "console", "debug"]
    arguments: Sequence[str]  # as for ansible-playbook
    host: str = ""  # for ssh and console, which reply with a command, and for debug
    words: Sequence[str] = ()  # for that command
    on_terminal: bool = False
    typed_in: str = _STARTED_IN

    @property
    def runs_playbook(self) -> bool:
        return self.job in ("playbook", "own playbook")


@dataclass(frozen=True)
class MemoryFile:
    """A JSON value that two processes share, and that never reaches a disk."""

    descriptor: int

    def read(self) -> Any:
        return json.loads(os.pread(self.descriptor, os.fstat(self.descriptor).st_size, 0) or "{}")

    def write(self, value: object) -> None:
        os.ftruncate(self.descriptor, 0)
        os.pwrite(self.descriptor, json.dumps(value).encode(), 0)


@cache
def _typed_passwords() -> MemoryFile:
    """Each playbook of one command finds here what an earlier one has asked for."""
    return MemoryFile(os.memfd_create("smmlab-passwords"))


@dataclass(frozen=True)
class Launch:
    lab: Lab
    request: Request
    channel: MemoryFile

    def start(
        self, environment: Mapping[str, str], inherited: Sequence[int] = (), **streams: Any
    ) -> subprocess.Popen[bytes]:
        shared = [self.channel.descriptor, _typed_passwords().descriptor]
        asks = any(word.startswith("--ask-") for word in self.request.arguments)
        reads_input = os.isatty(0) or asks
        for descriptor in (0, 1, 2) if reads_input else (1, 2):
            os.set_blocking(descriptor, True)  # Ansible refuses non-blocking streams
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "smmlab.ansible.launcher", *map(str, shared)],
            cwd=self.lab.root,
            env={
                **os.environ,
                **environment,
                LAB_VARIABLE: str(self.lab.root.absolute()),
                "LC_ALL": "C.UTF-8",  # Ansible refuses the locale that cron gives it
                "PYTHONUNBUFFERED": "1",
                "PYTHONWARNINGS": "ignore:DSA is deprecated",  # about Ansible's SSH agent
            },
            stdin=None if reads_input else subprocess.DEVNULL,
            pass_fds=[*shared, *inherited],
            **streams,
        )

    def reply(self) -> Any:
        """Raises UsageError if Ansible could not start."""
        said = self.channel.read()
        if "refusal" in said:
            raise UsageError(said["refusal"])
        return said.get("reply")


@contextmanager
def launching(lab: Lab, request: Request) -> Iterator[Launch]:
    channel = MemoryFile(os.memfd_create("smmlab-request"))
    try:
        channel.write({"request": asdict(request)})
        yield Launch(lab, request, channel)
    finally:
        os.close(channel.descriptor)
