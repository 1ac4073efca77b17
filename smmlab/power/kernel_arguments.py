"""Booting with more kernel arguments, for that one boot: a bad one is undone by a power cycle."""

import hashlib

from smmlab.core.errors import BootError, LabError, NotAvailableError
from smmlab.hosts.facts import Facts
from smmlab.hosts.grub import GRUB_MENU
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.placement import read_placement
from smmlab.power.switch import Switch

# With its dot, the kernel takes it for an absent module's and ignores it.
MARK = "smmlab.once="


def is_booted_with(facts: Facts, arguments: str) -> bool:
    words = facts.kernel_arguments.split()
    wanted = _marked(arguments).split()
    return [word for word in words if word.startswith(MARK)] == wanted[:1] and {*wanted} <= {*words}


def reboot_with(switch: Switch, arguments: str) -> Facts:
    """With no arguments, or if it fails to boot with them, the host boots as it usually does."""
    host = switch.host
    restart = _power_cycle if host.power.takes_kernel_arguments_while_off else _reboot
    try:
        facts = restart(switch, _marked(arguments))
    except BootError as error:
        if not arguments:
            raise
        _power_cycle(switch, "")
        raise LabError(f"with {arguments}, {error}") from error
    if not is_booted_with(facts, arguments):
        host.shell.run(["grub-editenv", "-", "unset", "smmlab_next"])
        raise NotAvailableError(
            f"{host.name} rebooted with other kernel arguments than were asked for. "
            f"It must boot from {GRUB_MENU}, on a file system that GRUB can write to"
        )
    return facts


def _marked(arguments: str) -> str:
    digest = hashlib.sha256(arguments.encode()).hexdigest()[:8]
    return f"{MARK}{digest} {arguments}" if arguments else ""


def _power_cycle(switch: Switch, words: str) -> Facts:
    switch.shut_down()
    if words:
        switch.host.add_to_next_boot(words)
    return switch.boot()


def _reboot(switch: Switch, words: str) -> Facts:
    refuse_under_vms(switch)
    if words:
        switch.host.add_to_next_boot(words)
    return switch.reboot()


def refuse_under_vms(switch: Switch) -> None:
    lab, name = switch.host.lab, switch.host.name
    for guest in sorted(folder.name for folder in switch.host.state.parent.glob("*")):
        if qemu.may_be_running(lab, guest) and read_placement(lab, guest).machine == name:
            raise NotAvailableError(f"a reboot of {name} would stop the VM {guest}, which it runs")
