"""Expected failures. Each message names the cause and, where there is one, the fix."""

import difflib
from collections.abc import Collection


class LabError(Exception):
    """The work ran and found a problem."""

    exit_status = 1


class UsageError(LabError):
    """The work could not start: bad input or a missing tool."""

    exit_status = 2


class NotAvailableError(LabError):
    """A host cannot run a cell, which is no failure."""


class HostLostError(LabError):
    """A host cannot be reached, or stopped answering."""


class BootError(HostLostError):
    """A host was turned on and did not come up."""


class BecomeError(HostLostError):
    """A host answers, and does not let the lab become root."""


class LoginError(LabError):
    """A host is up and refuses the login, so nothing waits for it or cycles its power."""


class AsleepError(LabError):
    """A host is silent because it sleeps, so nothing waits for it or cuts its power."""

    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is asleep. Run `smmlab wake --limit {host}`")


class LeaseError(Exception):
    """A host is another command's. It is no LabError, so that no step carries on after one."""


def unknown(kind: str, given: str, known: Collection[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(given.lower()[:100], by_lower_case, n=1)
    advice = (
        f"did you mean {by_lower_case[close[0]]}?" if close else f"choose from {', '.join(known)}"
    )
    return f"unknown {kind} {given[:60]!r}; {advice}"
