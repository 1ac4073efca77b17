"""Setting the MTU of the interface through which a host's load comes."""

from smmlab.core.errors import NotAvailableError
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Shell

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
    host.require(host.kind.is_dedicated, "given another MTU")
    interface = "lo" if sender is None else host.outside_interface(mtu, sender)
    done = host.shell.run(["sh", "-c", _SET, "sh", interface, str(mtu)])
    if done.status != 0:
        cause = "its link did not return" if done.timed_out else done.stderr.strip()
        raise NotAvailableError(f"{interface} cannot have an MTU of {mtu}: {cause}")
