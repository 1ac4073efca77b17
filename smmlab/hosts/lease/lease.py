"""One host's lease. It is a file on a machine, which lease.sh reads and changes there."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, NoReturn

from pydantic import Field

from smmlab.core.errors import HostLostError, LabError, LeaseError
from smmlab.core.files import write_atomically
from smmlab.hosts.lease.lease_set import Tenure
from smmlab.hosts.lease.processes import Process
from smmlab.hosts.shell import Session, Shell

LeaseSeconds = Annotated[int, Field(ge=2, le=3600)]
RENEWALS_A_TERM = 4
_POLL_SECONDS = 1


@dataclass(frozen=True)
class Spot:
    """Where a host's lease is kept. `launcher` starts a shell on that machine."""

    host: str
    machine: str
    launcher: list[str]
    file: str
    seconds: float


@dataclass(frozen=True)
class Rival:
    token: str
    seconds_left: int
    overdue: bool  # it has missed a renewal, and so may be gone
    name: str
    is_dead: bool


class Lease:
    def __init__(self, tenure: Tenure, spot: Spot) -> None:
        self.spot, self._tenure = spot, tenure
        key = hashlib.sha256(f"{spot.host} {spot.machine} {spot.file}".encode()).hexdigest()[:16]
        self._entry = tenure.leases / f"{key}.json"
        self._heard = tenure.leases / f"{key}.heard"
        self._credentials: tuple[str, str] | None = None

    def session(self) -> Session:
        return Session(self.spot.machine, self.spot.launcher)

    def rank(self, shell: Shell) -> str:
        """The same for every controller, whatever each calls the host."""
        return self._ask(shell, "look")

    def take(self, shell: Shell, until: float, say: Callable[[str], None]) -> None:
        """Raises HostLostError if the machine is silent, and LeaseError if the host stays busy."""
        self._tenure.start_keeper()
        rival, announced = self._claim(shell, "take"), False
        while rival:
            busy = f"{self.spot.host} is leased by {rival.name}"
            if time.monotonic() >= until and not rival.overdue:
                self._give_up(
                    f"{busy}. --wait DURATION waits {'longer' if announced else 'for it'}. "
                    f"If its holder is gone, the lease ends within {rival.seconds_left} s"
                )
            if not announced:
                say(f"waiting, as {busy}{', who may be gone' * rival.overdue}")
                announced = True
            time.sleep(_POLL_SECONDS)
            try:
                rival = self._claim(shell, "take")
            except HostLostError:  # its holder may be rebooting it
                if time.monotonic() >= until:
                    self._give_up(f"{busy}, and has stopped answering")

    def renew(self, shell: Shell) -> None:
        if rival := self._claim(shell, "renew"):
            self._give_up(f"the lease on {self.spot.host} ran out, and went to {rival.name}")

    def release(self, shell: Shell) -> None:
        self._ask(shell, "release")

    def check(self) -> None:
        """Raise if it is known to be another's. Asks no machine."""
        if reason := self._tenure.refusal(self.spot.host):
            raise LeaseError(reason)

    def confirm(self, say: Callable[[str], None]) -> None:
        """On return, the host is ours. Asks its machine only if the keeper has not lately."""
        self.check()
        with suppress(FileNotFoundError):
            if _now() - float(self._heard.read_text()) < self.spot.seconds * 0.75:
                return
        with self.session() as shell, self.tolerating_damage(say):
            if self._entry.exists():
                self._tenure.start_keeper()
                self.renew(shell)
            else:
                self.take(shell, 0, say)

    @contextmanager
    def tolerating_damage(self, say: Callable[[str], None]) -> Iterator[None]:
        """A host that answers and can keep no lease, as its disk has failed, must stay usable."""
        try:
            yield
        except HostLostError:
            raise
        except LabError as error:
            say(f"going on with no lease on {self.spot.host}, which cannot keep one: {error}")
            write_atomically(self._heard, "inf", durably=False)

    def credentials(self) -> tuple[str, str]:
        self._credentials = self._credentials or self._tenure.credentials()
        return self._credentials

    def _claim(self, shell: Shell, action: str) -> Rival | None:
        asked = _now()
        rival = _rival(self._ask(shell, action))
        if rival and rival.is_dead and action == "take":
            rival = _rival(self._ask(shell, action, dead=rival.token))
        if rival is None:
            write_atomically(self._entry, json.dumps(asdict(self.spot)), durably=False)
            write_atomically(self._heard, str(asked), durably=False)
        return rival

    def _ask(self, shell: Shell, action: str, dead: str = "") -> str:
        token, holder = self._tenure.credentials() if action == "take" else self.credentials()
        arguments = [action, self.spot.file, token, f"{self.spot.seconds:.0f}", holder, dead]
        patience = max(5, self.spot.seconds / RENEWALS_A_TERM) if action == "renew" else 60
        ran = shell.run(["sh", "-c", _script(), "lease.sh", *arguments], timeout=patience)
        if ran.timed_out:
            raise HostLostError(f"{self.spot.machine} did not answer about its lease")
        if ran.status != 0:
            raise LabError(ran.stderr.strip()[-300:] or f"status {ran.status}")
        return ran.stdout

    def _give_up(self, reason: str) -> NoReturn:
        self._tenure.refuse(self.spot.host, reason)
        raise LeaseError(reason)


@cache
def _script() -> str:
    return Path(__file__).with_suffix(".sh").read_text()


def _now() -> float:
    """It counts the time for which the controller slept, as the host's uptime does."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def _rival(answer: str) -> Rival | None:
    verdict, _, record = answer.partition("\n")
    if verdict == "ours":
        return None
    _, token, left, overdue = verdict.split()
    try:
        holder = json.loads(record)
        name = (
            "{user} on {controller}, for `{command}` (process {process}), since {since}"
        ).format_map(holder)
        is_dead = Process(**holder["keeper"]).has_ended
    except (ValueError, KeyError, TypeError):
        name, is_dead = "a holder whose record cannot be read", False
    return Rival(token, int(left), overdue == "1", "".join(filter(str.isprintable, name)), is_dead)
