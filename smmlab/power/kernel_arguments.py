"""Booting with more kernel arguments, for that one boot: a bad one is undone by a power cycle."""

import hashlib

from smmlab.core.errors import BootError, LabError, NotAvailableError
from smmlab.core.files import HostFile
from smmlab.hosts.facts import Facts
from smmlab.hosts.sync import sync_files
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.placement import read_placement
from smmlab.power.switch import Switch

# With its dot, the kernel takes it for an absent module's and passes over it.
MARK = "smmlab.once="
_GRUB_MENU = "/boot/grub/grub.cfg"
_GRUB_FILES = (
    HostFile(
        "/etc/default/grub.d/smmlab_once.cfg",
        b'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT \\$smmlab_once"\n',
    ),
    HostFile(
        "/etc/grub.d/01_smmlab_once",
        b"""#!/bin/sh
# Written by smmlab: kernel arguments for one boot, used only if GRUB can also forget them.
exec tail -n +4 "$0"
if [ -n "$smmlab_next" ]; then
  set smmlab_taken="$smmlab_next"
  set smmlab_next=
  if save_env smmlab_next; then set smmlab_once="$smmlab_taken"; fi
fi
""",
        0o755,
    ),
)


def is_booted_with(facts: Facts, arguments: str) -> bool:
    words = facts.kernel_arguments.split()
    wanted = _marked(arguments).split()
    return [word for word in words if word.startswith(MARK)] == wanted[:1] and {*wanted} <= {*words}


def reboot_with(switch: Switch, arguments: str) -> Facts:
    """With none, the host boots as it usually does. So it does too if these do not boot."""
    host = switch.host
    if not host.is_vm:
        _refuse_under_vms(switch)
        if arguments:
            _tell_grub(switch, _marked(arguments))
    try:
        facts = _power_cycle(switch, _marked(arguments)) if host.is_vm else switch.reboot()
    except BootError as error:
        if not arguments:
            raise
        _power_cycle(switch, "")
        raise LabError(f"with {arguments}, {error}") from error
    if not is_booted_with(facts, arguments):
        host.shell.run(["grub-editenv", "-", "unset", "smmlab_next"])
        raise NotAvailableError(
            f"{host.name} rebooted with other kernel arguments than were asked for. "
            f"It must boot from {_GRUB_MENU}, on a file system that GRUB can write to"
        )
    return facts


def _marked(arguments: str) -> str:
    digest = hashlib.sha256(arguments.encode()).hexdigest()[:8]
    return f"{MARK}{digest} {arguments}" if arguments else ""


def _power_cycle(switch: Switch, words: str) -> Facts:
    switch.shut_down()
    if words:
        qemu.add_to_next_boot(switch.host.lab, switch.host.name, words)
    return switch.boot()


def _refuse_under_vms(switch: Switch) -> None:
    lab, name = switch.host.lab, switch.host.name
    for guest in sorted(folder.name for folder in switch.host.state.parent.glob("*")):
        if qemu.may_be_running(lab, guest) and read_placement(lab, guest).machine == name:
            raise NotAvailableError(f"a reboot of {name} would stop the VM {guest}, which it runs")


def _tell_grub(switch: Switch, words: str) -> None:
    shell = switch.host.shell
    if shell.run(["sh", "-c", f"command -v update-grub && test -f {_GRUB_MENU}"]).status != 0:
        raise NotAvailableError(f"{switch.host.name} has no GRUB to take kernel arguments")
    written = sync_files(shell, _GRUB_FILES)
    if written or shell.run(["grep", "--quiet", "smmlab_once", _GRUB_MENU]).status != 0:
        shell.run(["update-grub"], timeout=600).check()
    shell.run(["grub-editenv", "-", "set", f"smmlab_next={words}"]).check()
    shell.run(["sync"]).check()
