"""Setting the MTU of the interface through which a host's load comes."""

import re
import socket
from contextlib import suppress

from smmlab.core.errors import NotAvailableError
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Shell

_USER_NETWORK_MTU = 1500
# The first value is noted, for `serve` to put back. Some cards drop their link for a while.
_SET = f"""
set -e
mkdir -p {deployed.TUNING_DIR}
note={deployed.TUNING_DIR}/mtu-$1
[ -e "$note" ] || cat "/sys/class/net/$1/mtu" >"$note"
ip link set dev "$1" mtu "$2"
until [ "$(cat "/sys/class/net/$1/carrier")" = 1 ]; do sleep 0.2; done
"""


def set_mtu(host: Host, mtu: int, sender: Shell | None) -> None:
    """`sender` is the load host, unless that is the host itself. Its own MTU is left alone."""
    interface = "lo" if sender is None else _outer_interface(host, mtu, sender)
    done = host.shell.run(["sh", "-c", _SET, "sh", interface, str(mtu)])
    if done.status != 0:
        cause = "its link did not return" if done.timed_out else done.stderr.strip()
        raise NotAvailableError(f"{interface} cannot have an MTU of {mtu}: {cause}")


def _outer_interface(host: Host, mtu: int, sender: Shell) -> str:
    if host.is_vm:
        if mtu > _USER_NETWORK_MTU:
            raise NotAvailableError(
                f"QEMU's network has an MTU of {_USER_NETWORK_MTU}. `load: inside` allows more"
            )
        return "eth0"
    address = host.address
    with suppress(OSError):
        address = str(socket.getaddrinfo(address, None)[0][4][0])
    own = host.shell.run(["ip", "-oneline", "address", "show", "to", address]).stdout.split()
    route = re.search(r" dev (\S+)", sender.run(["ip", "route", "get", address]).stdout)
    if len(own) < 2 or own[1] == "lo" or route is None:
        raise NotAvailableError(f"no interface of {host.name} is known to carry {address}")
    theirs = int(sender.run(["cat", f"/sys/class/net/{route[1]}/mtu"]).check().stdout)
    if mtu > theirs:
        raise NotAvailableError(f"the load host's {route[1]} has an MTU of only {theirs}")
    return own[1]
