"""What the inventory says about the machines that run VMs."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from smmlab.ansible.connection import login_to
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import VM
from smmlab.core.places import CONTROLLER, Lab
from smmlab.core.stored_files import DamagedFileError
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.placement import lock_route, read_placement, write_placement


def listed_vms(variables: Mapping[str, Any]) -> list[str]:
    return [host for group in VM.groups for host in variables["groups"].get(group, ())]


def route_to(machine: str, variables: Mapping[str, Any]) -> SshTarget | None:
    """None if that machine is the controller."""
    if machine == CONTROLLER:
        return None
    if machine not in variables["groups"]["all"]:
        raise UsageError(f"vm_host is {machine!r}, which is not a host in the inventory")
    if machine in listed_vms(variables):
        raise UsageError(f"vm_host is {machine}, which is a VM, and has no network to get QEMU by")
    login = login_to(machine)
    return None if login.is_local else login.target()


def follow_inventory(lab: Lab, host: str, variables: Mapping[str, Any]) -> None:
    """Take up any change to the address or login of the machine that the VM is on."""
    with suppress(DamagedFileError):  # a step that needs that record says so
        if read_placement(lab, host).ssh is None:
            return
        with lock_route(lab, host):
            placed = read_placement(lab, host)
            if placed.ssh and placed.machine in variables["groups"]["all"]:
                placed.ssh = route_to(placed.machine, variables) or placed.ssh
            write_placement(lab, host, placed)
