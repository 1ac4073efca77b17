"""Starting a playbook from the command line, and learning how it went."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from smmlab.ansible.lab_lock import LEASE_SET_VARIABLE, LabLock, lock_lab
from smmlab.ansible.request import Launch, Request, launching
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.provision.flash.chip_write import is_writing

LOG_VARIABLE = "SMMLAB_LOG"
OUTCOME_VARIABLE = "SMMLAB_OUTCOME"
INTERRUPTED = 130
_KEPT_LOGS = 200
_ENDING_SECONDS = 10


class Failure(BaseModel):
    host: str
    step: str
    message: str
    exit_status: int


class Outcome(BaseModel):
    """Kept up to date by the callback plugin while the playbook runs."""

    step: str = ""
    hosts: list[str] = []
    changed: int = 0
    failures: list[Failure] = []
    answers: dict[str, list[Any]] = {}
    log: Path = Path()
    exit_status: int = 0
    timed_out: bool = False
    killed_by: int = 0  # a signal that was not ours

    @property
    def runs(self) -> list[str]:
        return [run for runs in self.answers.get("runs", []) for run in runs]


@contextmanager
def hold_lab(
    lab: Lab, *, limit: str | None = None, wait: float = 0, flags: Sequence[str] = ()
) -> Iterator[None]:
    """Keep the lab and its hosts from one `run_playbook` to the next.

    A busy lab raises UsageError. A host that is still busy after `wait` seconds fails in each
    playbook, by its holder's name, and the others go on.
    """
    with lock_lab(lab, wait=wait, exclusive=True):
        leased = run_playbook(lab, "lease", {}, limit=limit, flags=flags, quiet=True)
        if leased.exit_status == INTERRUPTED:
            raise KeyboardInterrupt
        yield


def variables_flag(variables: Mapping[str, object]) -> str:
    """Marked unsafe, so that a user's text is never read as a template."""
    return "--extra-vars=" + json.dumps({key: _unsafe(value) for key, value in variables.items()})


def run_playbook(
    lab: Lab,
    playbook: str | Path,
    variables: Mapping[str, object],
    *,
    flags: Sequence[str] = (),
    limit: str | None = None,
    verbose: int = 0,
    quiet: bool = False,
    exclusive: bool = True,
    check: bool = False,
    wait: float = 0,
    deadline: float | None = None,
) -> Outcome:
    """`playbook` is the name of one of the lab's, or a user's file. `flags` are Ansible's.

    At `deadline`, a time.monotonic(), it is stopped as by Ctrl-C, but with exit status 1.
    It raises UsageError if the inventory, the configuration or `flags` keep it from starting.
    """
    with lock_lab(lab, wait=wait, exclusive=exclusive) as lab_lock:
        log, record = new_log(lab, Path(playbook).stem), lab_lock.lease_set.folder / "outcome.json"
        waiting = {"lease_wait": lab_lock.seconds_left} if lab_lock.seconds_left else {}
        arguments = [variables_flag({**variables, **waiting}), *flags, *["-v"] * verbose]
        if limit:
            arguments.append(f"--limit={limit}")
        if check:
            arguments.append("--check")
        record.unlink(missing_ok=True)
        environment = {
            LOG_VARIABLE: str(log),
            OUTCOME_VARIABLE: str(record),
            LEASE_SET_VARIABLE: str(lab_lock.lease_set.folder),
        }
        with launching(lab, _request(playbook, arguments)) as launch:
            status = _wait_for(launch, environment, lab_lock, deadline, quiet=quiet)
            launch.reply()
        # Those of a playbook that was killed end by themselves, once no chip is being written.
        if exclusive:
            _wait_for_the_chip(lab)
        lab_lock.lease_set.wait_for_workers(_ENDING_SECONDS)
        outcome = Outcome.model_validate_json(record.read_bytes()) if record.exists() else Outcome()
    outcome.log = log
    outcome.killed_by = max(0, -(status or 0))
    outcome.timed_out = status is None
    outcome.exit_status = 1 if status is None else _exit_status(status, outcome)
    return outcome


def new_log(lab: Lab, name: str) -> Path:
    lab.logs.mkdir(parents=True, exist_ok=True)
    stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    # Those that a wrong clock dated in the future go first.
    logs = sorted(lab.logs.glob("[0-9]*Z-*.log"), key=lambda p: (p.name[: len(stamp)] <= stamp, p))
    for old in logs[:-_KEPT_LOGS]:
        old.unlink(missing_ok=True)
    return lab.logs / f"{stamp}-{name}.log"


def _unsafe(value: object) -> object:
    if isinstance(value, list):
        return [_unsafe(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def _request(playbook: str | Path, arguments: Sequence[str]) -> Request:
    if isinstance(playbook, Path):
        return Request("playbook", [*arguments, _shipped("lease"), str(playbook)])
    return Request("own playbook", [*arguments, _shipped(playbook)])


def _shipped(name: str) -> str:
    return str(ASSETS / "playbooks" / f"{name}.yml")


def _wait_for(
    launch: Launch,
    environment: dict[str, str],
    lab_lock: LabLock,
    deadline: float | None,
    *,
    quiet: bool,
) -> int | None:
    """The playbook's status, or None if the deadline stopped it."""
    if deadline is not None and time.monotonic() >= deadline:
        return None
    lab = launch.lab
    # The terminal signals its whole group. Blocked here, those reach only this process, which
    # chooses when to stop the playbook.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
    # The lock lasts as long as the playbook does, even if this process is killed.
    inherited = [] if lab_lock.lock is None else [lab_lock.lock]
    process = launch.start(environment, inherited, stdout=subprocess.DEVNULL if quiet else None)
    received: list[int] = []

    def forward(number: int, frame: object) -> None:
        received.append(number)
        _stop(process, lab)

    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.getsignal(number) for number in stopping}
    for number in stopping:
        if before[number] != signal.SIG_IGN:
            signal.signal(number, forward)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status = None
    try:
        status = process.wait(None if deadline is None else deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        _stop(process, lab)
        process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return INTERRUPTED if received else status


def _stop(process: subprocess.Popen[bytes], lab: Lab) -> None:
    _wait_for_the_chip(lab)
    process.send_signal(signal.SIGTERM)


def _wait_for_the_chip(lab: Lab) -> None:
    if is_writing(lab):
        with suppress(OSError):
            os.write(2, b"\nA chip is being written. Stopping once that is safe.\n")
        while is_writing(lab):
            time.sleep(0.1)


def _exit_status(status: int, outcome: Outcome) -> int:
    if status in (0, INTERRUPTED):
        return status
    if status < 0:
        return 1
    if outcome.failures:
        return min(failure.exit_status for failure in outcome.failures)
    return 1 if outcome.step else UsageError.exit_status
