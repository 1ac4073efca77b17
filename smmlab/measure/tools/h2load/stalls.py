"""Counting connections that were held up because a SYN had to be sent again."""

from smmlab.hosts.shell import Shell
from smmlab.measure.cpu_usage import read_usage
from smmlab.measure.testbed import LoadHost

DROPPED = "ListenDrops"
_SENT_AGAIN = "TCPSynRetrans"


def lost_by_load_host(host: Shell, load: LoadHost) -> int:
    """A running total, of which only a rise means anything. It leaves out the host's own."""
    if load.shell is host:
        return 0
    # On loopback only a listener loses a SYN, and other programs' connections then count less.
    return read_usage(load.shell).tcp[DROPPED if load.address.startswith("127.") else _SENT_AGAIN]
