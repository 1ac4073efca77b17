"""What a measurement that was killed can leave on a host, and undoing it."""

from smmlab.core.errors import HostLostError
from smmlab.hosts import deployed
from smmlab.hosts.machine_lock import lock_host_machines
from smmlab.measure.counting.host_counter import stop_counting
from smmlab.measure.host_controls import HostControls
from smmlab.measure.quiet import UNDO_FILES, unquiet
from smmlab.measure.testbed import HostPaths
from smmlab.power.kernel_arguments import MARK
from smmlab.power.switch import Switch
from smmlab.provision.deploy.services import serve

_LOOK = f"""
for left in {deployed.TUNING_DIR} /run/{UNDO_FILES}; do [ ! -e "$left" ] || exit 0; done
exec grep --quiet --fixed-strings {MARK} /proc/cmdline
"""


def undo_leftovers(switch: Switch, *, dry_run: bool = False) -> bool:
    """Returns whether there were any. A silent host is left to the steps that need it."""
    host = switch.host
    try:
        if host.power.driver_is_exact and not switch.driver.is_on():
            return False
        if not dry_run:
            stop_counting(host)
        if host.shell.run(["sh", "-c", _LOOK]).status != 0:
            return False
    except HostLostError:
        return False
    if dry_run:
        return True
    # A laptop that sends another host's load is quiet for a reason.
    with lock_host_machines(host):
        unquiet(host.shell, HostPaths())
        HostControls(switch, {}).restore()
        if host.shell.run(["test", "-d", deployed.TUNING_DIR]).status == 0:
            serve(host)
    return True
