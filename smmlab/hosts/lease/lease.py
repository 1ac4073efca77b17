"""One host's lease. It is a file on a machine, which lease.sh reads and changes there."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, NoReturn

from pydantic import Field

from smmlab.core.errors import HostLostError, LabError, LeaseError
from smmlab.core.files import write_atomically
from smmlab.hosts.lease.lease_set import LeaseSet
from smmlab.hosts.lease.processes import Process
from smmlab.hosts.shell import Session, Shell

LeaseSeconds = Annotated[int, Field(ge=2, le=3600)]
RENEWALS_A_TERM = 4
_POLL_SECONDS = 1
_SCRIPT = Path(__file__).with_suffix(".sh").read_text()


@dataclass(frozen=True)
class LeaseLocation:
    """Where a host's lease is kept. `launcher` starts a shell on that machine."""

    host: str
    machine: str
    launcher: list[str]
    file: str
    seconds: float
    login: str = ""


@dataclass(frozen=True)
class LeaseHolder:
    token: str
    seconds_left: int
    overdue: bool  # it has missed a renewal, and so may be gone
    name: str
    is_dead: bool


class Lease:
    def __init__(self, lease_set: LeaseSet, location: LeaseLocation) -> None:
        self.location, self._lease_set = location, lease_set
        key = hashlib.sha256(
            f"{location.host} {location.machine} {location.file}".encode()
        ).hexdigest()[:16]
        self._entry = lease_set.leases / f"{key}.json"
        self._heard = lease_set.leases / f"{key}.heard"

    def session(self) -> Session:
        return Session(self.location.machine, self.location.launcher, self.location.login)

    def sort_key(self, shell: Shell) -> str:
        """The key is the same for every controller, whatever each calls the host."""
        return self._ask(shell, "look")

    def take(self, shell: Shell, until: float, say: Callable[[str], None]) -> None:
        """Raises HostLostError if the machine is silent, and LeaseError if the host stays busy."""
        self._lease_set.start_renewer(self.location.login)
        other, announced = self._claim(shell, "take"), False
        while other:
            busy = f"{self.location.host} is leased by {other.name}"
            if time.monotonic() >= until and not other.overdue:
                self._refuse(
                    f"{busy}. --wait DURATION waits {'longer' if announced else 'for it'}. "
                    f"If its holder is gone, the lease ends within {other.seconds_left} s"
                )
            if not announced:
                doubt = ", who may be gone" if other.overdue else ""
                say(f"waiting, as {busy}{doubt}")
                announced = True
            time.sleep(_POLL_SECONDS)
            try:
                other = self._claim(shell, "take")
            except HostLostError:  # its holder may be rebooting it
                if time.monotonic() >= until:
                    self._refuse(f"{busy}, and has stopped answering")

    def renew(self, shell: Shell) -> None:
        if other := self._claim(shell, "renew"):
            self._refuse(f"the lease on {self.location.host} ran out, and went to {other.name}")

    def release(self, shell: Shell) -> None:
        self._ask(shell, "release")

    def check(self) -> None:
        """Raise if it is known to be another's. Asks no machine."""
        if reason := self._lease_set.refusal(self.location.host):
            raise LeaseError(reason)

    def confirm(self, say: Callable[[str], None]) -> None:
        """On return, the host is ours. Asks its machine only if the renewer has not lately."""
        self.check()
        with suppress(FileNotFoundError):
            if _now() - float(self._heard.read_text()) < self.location.seconds * 0.75:
                return
        with self.session() as shell, self.tolerate_damage(say):
            if self._entry.exists():
                self._lease_set.start_renewer(self.location.login)
                self.renew(shell)
            else:
                self.take(shell, 0, say)

    @contextmanager
    def tolerate_damage(self, say: Callable[[str], None]) -> Iterator[None]:
        """A host that answers and can keep no lease, as its disk has failed, must stay usable."""
        try:
            yield
        except HostLostError:
            raise
        except LabError as error:
            say(f"going on with no lease on {self.location.host}, which cannot keep one: {error}")
            write_atomically(self._heard, "inf", durably=False)

    @cached_property
    def credentials(self) -> tuple[str, str]:
        """Kept here, as a lease may have to be given back after the set's folder has gone."""
        return self._lease_set.credentials()

    def _claim(self, shell: Shell, action: str) -> LeaseHolder | None:
        asked = _now()
        other = _parse_holder(self._ask(shell, action))
        if other and other.is_dead and action == "take":
            other = _parse_holder(self._ask(shell, action, dead=other.token))
        if other is None:
            write_atomically(self._entry, json.dumps(asdict(self.location)), durably=False)
            write_atomically(self._heard, str(asked), durably=False)
        return other

    def _ask(self, shell: Shell, action: str, dead: str = "") -> str:
        token, holder = self._lease_set.credentials() if action == "take" else self.credentials
        arguments = [
            action,
            self.location.file,
            token,
            f"{self.location.seconds:.0f}",
            holder,
            dead,
        ]
        timeout = max(5, self.location.seconds / RENEWALS_A_TERM) if action == "renew" else 60
        ran = shell.run(["sh", "-c", _SCRIPT, "lease.sh", *arguments], timeout=timeout)
        if ran.timed_out:
            raise HostLostError(f"{self.location.machine} did not answer about its lease")
        if ran.status != 0:
            raise LabError(ran.stderr.strip()[-300:] or f"status {ran.status}")
        return ran.stdout

    def _refuse(self, reason: str) -> NoReturn:
        self._lease_set.refuse(self.location.host, reason)
        raise LeaseError(reason)


def read_holder(shell: Shell, file: str) -> LeaseHolder | None:
    """Whoever would keep another command from the host. It takes and changes nothing."""
    arguments = ["holder", file, "nobody", "0", "", ""]
    ran = shell.run(["sh", "-c", _SCRIPT, "lease.sh", *arguments], timeout=60)
    other = _parse_holder(ran.check().stdout)
    return None if other and other.is_dead else other


def _now() -> float:
    """It counts the time for which the controller slept, as the host's uptime does."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def _parse_holder(answer: str) -> LeaseHolder | None:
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
    return LeaseHolder(
        token, int(left), overdue == "1", "".join(filter(str.isprintable, name)), is_dead
    )
