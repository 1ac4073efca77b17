"""Checking that a machine can run a VM, and moving a VM from one machine to another."""

import subprocess
from collections.abc import Callable

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.files import write_atomically
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.passwords import ssh_environment
from smmlab.hosts.shell import Shell
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.machine import CHIP, DISK_FILES, KERNEL_DIGESTS
from smmlab.hosts.vm.network import LOOPBACK, forget_ports, tunnel_command
from smmlab.hosts.vm.placement import (
    Placement,
    lock_route,
    open_vm_folder,
    placement_file,
    read_placement,
    write_placement,
)
from smmlab.hosts.vm.tpm import TPM_STATE
from smmlab.hosts.vm.transfer import fetch

_TUNNEL_SECONDS = 60
# Prints a loopback port, and takes one connection on it in the background. Every Debian has Perl.
_LISTEN_ONCE = f"""
my $listener = IO::Socket::INET->new(LocalAddr => "{LOOPBACK}", Listen => 1) or die $@;
print $listener->sockport;
close STDOUT; close STDERR; exit if fork;
alarm {_TUNNEL_SECONDS}; $listener->accept;
"""


def require_fit_machine(machine: SshTarget, shell: Shell) -> None:
    system = read_facts(shell).distribution
    if system != "debian":
        raise LabError(f"{machine.name} must run Debian to be a vm_host, and runs {system!r}")
    _require_tunnels(machine, shell)


def _require_tunnels(machine: SshTarget, shell: Shell) -> None:
    """Found out later, this would look like firmware that does not boot."""
    port = shell.run(["perl", "-MIO::Socket::INET", "-e", _LISTEN_ONCE]).check().stdout
    argv = tunnel_command(machine, int(port))
    try:
        tried = subprocess.run(
            argv,
            input=b"",
            capture_output=True,
            timeout=_TUNNEL_SECONDS,
            env=ssh_environment(machine.name),
        )
    except subprocess.TimeoutExpired:
        raise HostLostError(f"{machine.name} did not answer within {_TUNNEL_SECONDS} s") from None
    if tried.returncode != 0:
        raise LabError(
            f"the sshd of {machine.name} forwards no connections, so a VM there could not be "
            "reached. Set AllowTcpForwarding to local or yes, and let this key forward ports"
            f"\n{tried.stderr.decode(errors='replace').strip()}"
        )


def move_vm(host: Host, wanted: Placement, shut_down: Callable[[], object]) -> None:
    """Make that machine the VM's. One that is elsewhere is shut down, and its chip follows it."""
    lab, name = host.lab, host.name
    present = read_placement(lab, name)
    if (present.machine, present.ssh) == (wanted.machine, wanted.ssh):
        return
    if present.ssh or wanted.ssh:
        try:
            shut_down()
            _move_to_controller(host, wanted.machine)
        except HostLostError as error:
            raise LabError(
                f"{name} cannot move to {wanted.machine}: its chip is on {present.machine}, where "
                f"it may still be running ({error}). Bring that machine back or, to give up the "
                f"chip and the VM there, delete {placement_file(lab, name)}"
            ) from None
    with lock_route(lab, name):
        write_placement(lab, name, wanted)


def _move_to_controller(host: Host, destination: str) -> None:
    """Leaves the VM on the controller, with its chip and its TPM, and no disk."""
    lab, name = host.lab, host.name
    with open_vm_folder(lab, name) as folder:
        if folder.has(CHIP):
            host.say(f"moving from {folder.machine} to {destination}, with its chip and a new disk")
            write_atomically(lab.host_state(name) / CHIP, fetch(folder, CHIP))
        if folder.has(TPM_STATE):
            write_atomically(lab.host_state(name) / TPM_STATE, fetch(folder, TPM_STATE), mode=0o600)
        with lock_route(lab, name):
            write_placement(lab, name, Placement())
            forget_ports(lab, name)
        if folder.is_remote:
            folder.shell.run(["rm", "-rf", "--", folder.path]).check()
    for file in (*DISK_FILES, KERNEL_DIGESTS):
        (lab.host_state(name) / file).unlink(missing_ok=True)
