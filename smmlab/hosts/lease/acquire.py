"""Taking the leases of all of a command's hosts."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from smmlab.core.errors import HostLostError, LabError, LeaseError
from smmlab.hosts.host import Host
from smmlab.hosts.lease.lease import Lease, LeaseLocation, read_holder
from smmlab.hosts.shell import Session

_CONNECTIONS_AT_ONCE = 8  # sshd drops those beyond ten that have not yet logged in


def lease_location(host: Host, seconds: float) -> LeaseLocation:
    shell = host.machine_shell()
    file = host.lease_file()
    return LeaseLocation(host.name, shell.name, [*shell.launcher], file, seconds, shell.login)


def describe_lease(host: Host, *, answers: bool) -> str | None:
    """None if the machine that keeps the lease cannot be asked."""
    if answers or host.locks_outlast_power:
        with suppress(LabError), host.machine_shell() as shell:
            holder = read_holder(shell, host.lease_file())
            return f"held by {holder.name}" if holder else "free"
    return None


def take_all(leases: Sequence[Lease], wait: float, say: Callable[[str], None]) -> None:
    """Takes them in an order that all controllers share, so that two never wait for each other.

    A busy host is noted in the lease set. A silent one is leased when it first answers.
    """
    until = time.monotonic() + wait
    with ExitStack() as sessions, ThreadPoolExecutor(_CONNECTIONS_AT_ONCE) as pool:
        shells = [sessions.enter_context(lease.session()) for lease in leases]
        keys = list(pool.map(_sort_key, leases, shells))
        for _, index in sorted((key, n) for n, key in enumerate(keys) if key is not None):
            with suppress(HostLostError, LeaseError), leases[index].tolerate_damage(say):
                leases[index].take(shells[index], until, say)
            shells[index].close()


def _sort_key(lease: Lease, shell: Session) -> str | None:
    try:
        return lease.sort_key(shell)
    except HostLostError:
        return None
    except LabError:
        return ""  # taking it will say what is wrong
