"""The machines that a host's measurement, scan or audit needs to itself."""

from contextlib import AbstractContextManager

from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import Turn, turn_on
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.site import read_placement


def machines_to_itself(host: Host, *others: Session) -> AbstractContextManager[Turn]:
    """Hosts that share a machine or a load generator take turns, across controllers too."""
    under = read_placement(host.lab, host.name).session(host.name) if host.is_vm else host.shell
    return turn_on([under, *(each for each in others if each.name != host.name)], host.say)
