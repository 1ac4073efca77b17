"""Starting a playbook from the command line, and learning how it went."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from smmlab.ansible.lab_lock import LEASE_SET_VARIABLE, LabLock, lock_lab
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
def hold_lab(lab: Lab, *, limit: str | None = None, wait: float = 0) -> Iterator[None]:
    """Keep the lab and its hosts from one `run_playbook` to the next.

    A busy lab raises UsageError. A host that is still busy after `wait` seconds fails in each
    playbook, by its holder's name, and the others go on.
    """
    with lock_lab(lab, wait=wait, exclusive=True):
        if run_playbook(lab, "lease", {}, limit=limit, quiet=True).exit_status == INTERRUPTED:
            raise KeyboardInterrupt
        yield


def run_playbook(
    lab: Lab,
    name: str,
    variables: Mapping[str, object],
    *,
    limit: str | None = None,
    verbose: int = 0,
    quiet: bool = False,
    exclusive: bool = True,
    check: bool = False,
    wait: float = 0,
    deadline: float | None = None,
) -> Outcome:
    """At `deadline`, a time.monotonic(), it is stopped as by Ctrl-C, but with exit status 1."""
    with lock_lab(lab, wait=wait, exclusive=exclusive) as lab_lock:
        log, record = new_log(lab, name), lab_lock.lease_set.folder / "outcome.json"
        waiting = {"lease_wait": lab_lock.seconds_left} if lab_lock.seconds_left else {}
        # Marked unsafe, so that a user's text is never read as a template.
        extra = {key: _unsafe(value) for key, value in {**variables, **waiting}.items()}
        # Relative, as Ansible takes a comma in the path for a list of hosts, and expands a $.
        argv = [sys.executable, "-P", "-m", "ansible.cli.playbook", "-i", lab.inventory.name]
        argv += ["--extra-vars", json.dumps(extra), str(ASSETS / "playbooks" / f"{name}.yml")]
        argv += ["-v"] * verbose
        if limit:
            argv.append(f"--limit={limit}")
        if check:
            argv.append("--check")
        record.unlink(missing_ok=True)
        environment = _environment(lab, log, record, lab_lock, verbose=bool(verbose))
        status = _wait_for(argv, lab, environment, lab_lock, deadline, quiet=quiet)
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


def ansible_environment(lab: Lab) -> dict[str, str]:
    return {
        **os.environ,
        "ANSIBLE_CONFIG": str(ASSETS / "ansible.cfg"),
        # Given both, Ansible reports a fault in one form in the words of the other.
        "ANSIBLE_INVENTORY_ENABLED": "ini" if lab.inventory.suffix == ".ini" else "yaml",
        "LC_ALL": "C.UTF-8",  # Ansible refuses the locale that cron gives it
        "PYTHONUNBUFFERED": "1",
        "PYTHONWARNINGS": "ignore:DSA is deprecated",  # about an import in Ansible's SSH agent
    }


def _environment(
    lab: Lab, log: Path, record: Path, lab_lock: LabLock, *, verbose: bool
) -> dict[str, str]:
    return {
        **ansible_environment(lab),
        "ANSIBLE_STDOUT_CALLBACK": "default" if verbose else "smmlab.lab.progress",
        "ANSIBLE_CALLBACKS_ENABLED": "smmlab.lab.outcome",
        LOG_VARIABLE: str(log),
        OUTCOME_VARIABLE: str(record),
        LEASE_SET_VARIABLE: str(lab_lock.lease_set.folder),
    }


def _wait_for(
    argv: list[str],
    lab: Lab,
    environment: dict[str, str],
    lab_lock: LabLock,
    deadline: float | None,
    *,
    quiet: bool,
) -> int | None:
    """The playbook's status, or None if the deadline stopped it."""
    if deadline is not None and time.monotonic() >= deadline:
        return None
    for descriptor in (1, 2):
        os.set_blocking(descriptor, True)  # Ansible refuses non-blocking streams
    # The terminal signals its whole group. Blocked here, those reach only this process, which
    # chooses when to stop the playbook.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
    process = subprocess.Popen(
        argv,
        cwd=lab.root,
        env=environment,
        stdin=None if os.isatty(0) else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        # The lock lasts as long as the playbook does, even if this process is killed.
        pass_fds=[] if lab_lock.lock is None else [lab_lock.lock],
    )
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
