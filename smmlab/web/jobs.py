"""Commands that the page starts. Each has a session and a folder, and outlives the web server."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from smmlab.ansible.lab_lock import LabHolder, lab_holder
from smmlab.ansible.playbook import INTERRUPTED
from smmlab.core.errors import UsageError
from smmlab.core.files import locked, try_lock, write_atomically
from smmlab.core.places import Lab
from smmlab.core.text import escape_controls
from smmlab.hosts.lease.processes import Process

_KEPT, _MOST_AT_ONCE = 50, 10
_MOST_SHOWN_BYTES = 64 << 10
# Whatever the inventory allows, a laptop's chip is written only from a terminal.
_FLAGS = ("--wait=24h", "--extra-vars=flash_unattended=false")
# The shell's input is its job's locked `turn` file, so jobs start in order. Once its command has
# started, it stays through Ctrl-C to record the exit status.
_RECORDING = """
folder=$1 earlier=$2; shift 2
for each in $earlier; do flock --shared "$folder/../$each/turn" true; done
trap : INT; "$@" </dev/null; echo $? >"$folder/status"
"""
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\r|\0")


class _Record(BaseModel):
    words: list[str]
    started: AwareDatetime
    process: Process


@dataclass(frozen=True)
class Job:
    folder: Path
    record: _Record

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def title(self) -> str:
        return shlex.join(["smmlab", *self.record.words])

    @property
    def is_alive(self) -> bool:
        process = self.record.process
        return bool(process.started) and Process.of(process.pid) == process

    @property
    def output(self) -> str:
        return tail(self.folder / "output.txt")

    def is_holder(self, holder: LabHolder | None) -> bool:
        with suppress(ProcessLookupError):
            return holder is not None and os.getsid(holder.process) == self.record.process.pid
        return False

    def state(self, holder: LabHolder | None) -> str:
        was_stopped = (self.folder / "stop").exists()
        if self.is_alive:
            if was_stopped:
                return "stopping"
            return "waiting" if holder and not self.is_holder(holder) else "running"
        status = None
        with suppress(OSError, ValueError):
            status = int((self.folder / "status").read_text())
        if status == 0:
            return "finished"
        if was_stopped or status == INTERRUPTED:
            return "stopped"
        return "killed" if status is None else "failed"

    def stop(self) -> None:
        """As Ctrl-C in a terminal does, so the command tidies up and can be resumed."""
        if self.is_alive:
            (self.folder / "stop").touch()
            with suppress(ProcessLookupError):
                os.killpg(self.record.process.pid, signal.SIGINT)


def smmlab_argv(lab: Lab, *words: str) -> list[str]:
    return [sys.executable, "-P", "-m", "smmlab", "-C", str(lab.root), *words]


def start_job(lab: Lab, words: Sequence[str]) -> Job:
    """`words` begin with a command that takes the lab's lock."""
    with locked(_jobs_folder(lab) / ".lock"):
        jobs = list_jobs(lab)
        earlier = [job.folder.name for job in jobs if job.is_alive]
        if len(earlier) >= _MOST_AT_ONCE:
            raise UsageError(f"{_MOST_AT_ONCE} commands are running or waiting. Stop one first")
        for old in (job for job in jobs[_KEPT - 1 :] if not job.is_alive):
            shutil.rmtree(old.folder)
        folder = _jobs_folder(lab) / str(max(_numbers(lab), default=0) + 1)
        folder.mkdir()
        # A server that was started in the background would pass on its deafness to Ctrl-C.
        recording = ["env", "--default-signal=INT", "sh", "-c", _RECORDING, "sh", folder]
        recording.append(" ".join(earlier))
        with (folder / "output.txt").open("wb") as output, (folder / "turn").open("wb") as turn:
            try_lock(turn.fileno())
            child = subprocess.Popen(
                [*map(str, recording), *smmlab_argv(lab, words[0], *_FLAGS, *words[1:])],
                stdin=turn,
                stdout=output,
                stderr=output,
                env={**os.environ, "PYTHONUNBUFFERED": "1", "NO_COLOR": "1", "COLUMNS": "100"},
                start_new_session=True,
            )
        record = _Record(words=[*words], started=datetime.now(UTC), process=Process.of(child.pid))
        write_atomically(folder / "job.json", record.model_dump_json())
    return Job(folder, record)


def find_job(lab: Lab, number: int) -> Job | None:
    folder = _jobs_folder(lab) / str(number)
    with suppress(OSError, ValueError):
        return Job(folder, _Record.model_validate_json((folder / "job.json").read_bytes()))
    return None


def list_jobs(lab: Lab) -> list[Job]:
    """Newest first."""
    return [job for n in sorted(_numbers(lab), reverse=True) if (job := find_job(lab, n))]


def refuse_if_awaited(lab: Lab, experiment: str) -> None:
    """A command reads the file only when its turn comes."""
    holder = lab_holder(lab)
    for job in list_jobs(lab):
        if experiment in job.record.words[1:] and job.state(holder) == "waiting":
            raise UsageError(
                f"`{job.title}` is waiting, and would measure this change. "
                "Stop that, or save under another name"
            )


def tail(path: Path) -> str:
    """The end of a log, without what would drive a terminal. A link is not followed."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _MOST_SHOWN_BYTES - 1))
        return plain_end(stream.read())
    return ""


def plain_end(output: bytes) -> str:
    if len(output) > _MOST_SHOWN_BYTES:
        output = b"[The start is left out.]\n" + output[-_MOST_SHOWN_BYTES:]
    return escape_controls(_TERMINAL_CODES.sub("", output.decode(errors="replace")), keep="\n\t")


def _jobs_folder(lab: Lab) -> Path:
    return lab.logs / "web"


def _numbers(lab: Lab) -> list[int]:
    return [int(path.name) for path in _jobs_folder(lab).glob("*") if path.name.isdecimal()]
