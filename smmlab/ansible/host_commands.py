"""The commands that put a user on one host: its shell, its serial console, and GDB."""

import os
import shlex
from typing import Any

from ansible import constants
from ansible.template import Templar

from smmlab.ansible.connection import Login
from smmlab.ansible.request import Request
from smmlab.core.errors import AsleepError, UsageError
from smmlab.core.host_kinds import kind_of
from smmlab.core.places import Lab
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import forwarded_ports
from smmlab.hosts.vm.placement import read_placement
from smmlab.hosts.vm.qemu import CONSOLE_LOG
from smmlab.hosts.vm.sleep import is_asleep
from smmlab.power.settings import PowerSettings


def choose_host(lab: Lab, inventory: Any, name: str) -> Any:
    if name in inventory.hosts:
        return inventory.hosts[name]
    ours = inventory.get_hosts("lab")
    if not name and len(ours) == 1:
        return ours[0]
    problem = f"{name} is not a host of {lab.inventory}" if name else "name a host"
    raise UsageError(f"{problem}. There is {', '.join(inventory.hosts) or 'none'}")


def debuggable_name(host: Any) -> str:
    if not kind_of([group.name for group in host.get_groups()]).is_vm:
        raise UsageError(f"{host.name} is not in the group vm, and GDB can attach only to a VM")
    return str(host.name)


def ssh_command(lab: Lab, name: str, templar: Templar, request: Request) -> list[str]:
    words, login = request.words, _login(name, templar)
    if login.is_local:
        return ["sh", "-c", " ".join(words)] if words else [os.environ.get("SHELL", "sh")]
    if login.kind.is_vm and not forwarded_ports(lab, name):
        raise UsageError(f"{name} has not been started. Run `smmlab up`")
    if is_asleep(lab, name):
        raise AsleepError(name)
    if not login.uses_ssh:
        raise UsageError(f"{name} has the connection {login.connection}, and not ssh")
    target = login.target() if login.kind.is_vm else login.route()
    return [*_for_a_user(target, request), *words]


def console_command(lab: Lab, name: str, templar: Templar, request: Request) -> list[str]:
    if not _login(name, templar).kind.is_vm:
        stated = templar.template(templar.available_variables.get("power_console_command", ""))
        if not stated:
            raise UsageError(f"{name} has no power_console_command, which reads its serial port")
        return PowerSettings(power_driver="", power_console_command=stated).power_console_command
    if not forwarded_ports(lab, name) and not (lab.host_state(name) / CONSOLE_LOG).exists():
        raise UsageError(f"{name} has not been started. Run `smmlab up`")
    placed = read_placement(lab, name)
    follow = ["-F"] if request.on_terminal else []
    tail = ["tail", "--lines=+1", *follow, f"{placed.folder(lab, name)}/{CONSOLE_LOG}"]
    if placed.ssh is None:
        return tail
    script = f'[ "$(id -u)" = 0 ] || set -- sudo; exec "$@" {shlex.join(tail)}'  # the log is root's
    return [*_for_a_user(placed.ssh, request), shlex.join(["sh", "-c", script])]


def _for_a_user(target: SshTarget, request: Request) -> list[str]:
    return target.command("-oBatchMode=no", *(["-t"] if request.on_terminal else []))


def _login(name: str, templar: Templar) -> Login:
    return Login(name, templar, {"connection": constants.DEFAULT_TRANSPORT})
