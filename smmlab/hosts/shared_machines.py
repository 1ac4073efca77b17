"""The machines that a host's measurement, scan or audit needs to itself."""

from contextlib import AbstractContextManager

from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import MachineLock, lock_machines
from smmlab.hosts.shell import Session


def lock_host_machines(host: Host, *others: Session) -> AbstractContextManager[MachineLock]:
    """Hosts that share a machine or a load generator take turns, across controllers too."""
    under = host.machine_shell()
    return lock_machines([under, *(each for each in others if each.name != host.name)], host.say)
