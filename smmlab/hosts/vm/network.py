"""The loopback ports that lead into a VM, and the SSH configuration that uses them."""

import random
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically, write_json
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, read_json
from smmlab.hosts.keys import known_hosts, login_key_file
from smmlab.hosts.passwords import passwords_of, remember_passwords
from smmlab.hosts.shell import Shell
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.placement import lock_route, read_placement

LOOPBACK = "127.0.0.1"
SSH_PORT = 22
_PORTS = "ports.json"
# Below those that Linux gives to outgoing connections, of which a benchmark makes thousands.
_OUTSIDE_PORTS = range(20000, 32768)
_TIME_WAIT = "06"


def forwarded_ports(lab: Lab, host: str) -> dict[int, int]:
    """From a port in the guest to one on the loopback address of the machine that runs it."""
    advice = "Run `smmlab down` and then `smmlab up`, which gives the VM new ports"
    return read_json(lab.host_state(host) / _PORTS, dict[int, int], advice) or {}


def free_ports(shell: Shell) -> list[int]:
    """In random order, so that VMs which start together seldom choose the same."""
    tables = shell.run(["grep", "-hs", ": ", "/proc/net/tcp", "/proc/net/tcp6"]).stdout
    rows = (line.split() for line in tables.splitlines())
    taken = {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] != _TIME_WAIT}
    free = [port for port in _OUTSIDE_PORTS if port not in taken]
    random.SystemRandom().shuffle(free)
    return free


def reserve_ports(lab: Lab, host: str, guest_ports: Sequence[int], shell: Shell) -> dict[int, int]:
    """A VM keeps its ports from boot to boot, unless something else has taken them."""
    free = free_ports(shell)
    try:
        before = forwarded_ports(lab, host)
    except DamagedFileError:
        before = {}
    kept = {guest: port for guest, port in before.items() if port in free}
    spare = [port for port in free if port not in kept.values()]
    if len(spare) < len(guest_ports):
        raise LabError(f"the machine that runs {host} has too few free ports")
    ports = {guest: kept.get(guest) or spare.pop() for guest in guest_ports}
    write_json(lab.host_state(host) / _PORTS, ports)
    ssh_config(lab, host)
    return ports


def forget_ports(lab: Lab, host: str) -> None:
    for name in (_PORTS, "ssh_config"):
        (lab.host_state(host) / name).unlink(missing_ok=True)


def tunnel_command(machine: SshTarget, port: int) -> list[str]:
    """Joins its input and output to a port on that machine's loopback address."""
    return machine.command("-W", f"{LOOPBACK}:{port}")


def vm_target(lab: Lab, host: str, executable: str = "ssh") -> SshTarget:
    """The lab made its login, so it takes none of the inventory's, which are for other hosts."""
    with suppress(DamagedFileError):  # a step that needs that record says so
        machine = passwords_of(read_placement(lab, host).machine)
        remember_passwords(host, replace(machine, become=""))  # for the tunnel
    arguments = shlex.join(["-C", "-F", str(ssh_config(lab, host))])
    return SshTarget(host, host, executable=executable, arguments=arguments)


def ssh_config(lab: Lab, host: str) -> Path:
    """Brought up to date whenever it is asked for: it holds absolute paths, and labs get moved."""
    path = lab.host_state(host) / "ssh_config"
    # The one that is there still leads to the VM, and lets it be shut down in good order.
    with suppress(DamagedFileError):
        if forwarded_ports(lab, host):
            with lock_route(lab, host):
                write_atomically(path, _ssh_config_text(lab, host))
    return path


def _ssh_config_text(lab: Lab, host: str) -> str:
    port = forwarded_ports(lab, host)[SSH_PORT]
    options = {"HostName": LOOPBACK, "Port": port, **lab_login(lab, host)}
    if machine := read_placement(lab, host).ssh:
        # The inventory's relative paths start at the lab directory.
        tunnel = ["env", f"--chdir={lab.root}", *tunnel_command(machine, port)]
        options["ProxyCommand"] = shlex.join(tunnel).replace("%", "%%")
    return "".join(f"{name} {value}\n" for name, value in options.items())


def lab_login(lab: Lab, host: str) -> dict[str, str]:
    """The SSH options for a system that the lab built."""
    return {
        "User": "root",
        "IdentityFile": quoted_path(login_key_file(lab)),
        "IdentitiesOnly": "yes",
        "HostKeyAlias": host,
        "UserKnownHostsFile": quoted_path(known_hosts(lab, host)),
        "GlobalKnownHostsFile": "/dev/null",
        "StrictHostKeyChecking": "yes",
        # The default, a post-quantum exchange, costs an emulated guest a second.
        "KexAlgorithms": "curve25519-sha256",
    }


def quoted_path(path: Path) -> str:
    """As the value of one of ssh's options."""
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
