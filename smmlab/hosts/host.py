"""One host of a lab: an ordinary machine, reached at its own address.

Each kind of host in kinds.py overrides what differs for it. Other code asks the host.
"""

import re
import socket
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from smmlab.core.boards import Board
from smmlab.core.errors import AsleepError, NotAvailableError, UsageError
from smmlab.core.host_kinds import OTHER, Kind
from smmlab.core.modes import all_modes
from smmlab.core.places import CONTROLLER, Lab
from smmlab.hosts import grub
from smmlab.hosts.facts import Facts
from smmlab.hosts.prompt import Prompt
from smmlab.hosts.shell import Session, Shell
from smmlab.hosts.software import ensure_packages
from smmlab.hosts.ssh import SshTarget
from smmlab.results.machine_kind import MachineKind, kind_of_vm

LEASE_FOLDER = "/var/lib/smmlab/leases"


def check_host_name(name: str) -> None:
    """It becomes a folder, a host name and part of a certificate."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}", name):
        raise UsageError(
            f"the host name {name!r} must be at most 63 letters, digits, dots, hyphens "
            "and underscores. Put its address in ansible_host"
        )


@dataclass(frozen=True)
class PowerTraits:
    may_ignore_power_on: bool = True  # such as a wake-up packet, or power that returns to a socket
    driver_is_exact: bool = False  # the driver always knows whether it is on, and can always cut it
    boot_poll_seconds: float = 1
    takes_kernel_arguments_while_off: bool = False


@dataclass(frozen=True)
class FlashRules:
    """The defaults are the careful ones, for a chip that a bad write could ruin."""

    needs_consent: bool = True
    needs_self_test_in_vm: bool = True
    needs_second_backups: bool = True
    takes_clip: bool = True  # which may be on another host's chip
    boots_to_show_its_build: bool = True  # to spare it a flash, if it is off
    any_failure_stops_others: bool = True


@dataclass(frozen=True)
class Host:
    lab: Lab
    name: str
    address: str
    shell: Session
    say: Callable[[str], None]
    prompt: Prompt

    kind: ClassVar[Kind] = OTHER
    power: ClassVar = PowerTraits()
    flashing: ClassVar = FlashRules()
    locks_outlast_power: ClassVar = False  # true if its lease and lock are on another machine
    can_count_instructions: ClassVar = False

    def __post_init__(self) -> None:
        check_host_name(self.name)

    @property
    def state(self) -> Path:
        return self.lab.host_state(self.name)

    @property
    def is_vm(self) -> bool:
        """Only for code that goes on to use the VM's own files or its QEMU."""
        return self.kind.is_vm

    # What may be done to it

    def require(self, allowed: bool, action: str) -> None:
        """`allowed` is a field of its kind. An experiment's cell then reads "not available"."""
        if not allowed:
            raise NotAvailableError(self.kind.never(self.name, action))

    def forbidden_modes(self) -> dict[str, str]:
        """Whatever firmware it reports. Each has its reason."""
        if self.kind.may_send_smi:
            return {}
        names = [name for name, mode in all_modes().items() if mode.key_holder == "firmware"]
        return dict.fromkeys(names, self.kind.never("this host", "sent an SMI"))

    # The machine that runs it

    def vm_host(self) -> str | None:
        """The inventory's name for the machine that runs it, if that is another."""
        return None

    def machine_shell(self) -> Session:
        """A shell on the machine whose CPUs it uses, which keeps its lease and lock."""
        return self.shell

    def lease_file(self) -> str:
        return f"{LEASE_FOLDER}/machine"

    # Reaching it from outside

    def network_addresses(self) -> list[str]:
        return [self.address]

    def outside_address(self) -> str:
        return self.address

    def outside_port(self, port: int) -> int:
        return port

    def expose_port(self, port: int) -> AbstractContextManager[None]:
        """Meanwhile, that port of its outside address leads to its own of the same number."""
        return nullcontext()

    def jump_host(self) -> SshTarget | None:
        """The machine through which the controller must go to reach its outside address."""
        return None

    def ssh_config(self) -> Path | None:
        """The file that ssh needs to reach it, if any."""
        return None

    def default_outside_load_host(self) -> str:
        return CONTROLLER

    def check_load_host(self, load_host: str) -> None:
        """Refuse one that cannot reach it."""

    def outside_interface(self, mtu: int, sender: Shell) -> str:
        """The interface on which the sender's load arrives, if that path can carry this MTU."""
        address = self.address
        with suppress(OSError):
            address = str(socket.getaddrinfo(address, None)[0][4][0])
        own = self.shell.run(["ip", "-oneline", "address", "show", "to", address]).stdout.split()
        route = re.search(r" dev (\S+)", sender.run(["ip", "route", "get", address]).stdout)
        if len(own) < 2 or own[1] == "lo" or route is None:
            raise NotAvailableError(f"no interface of {self.name} is known to carry {address}")
        theirs = int(sender.run(["cat", f"/sys/class/net/{route[1]}/mtu"]).check().stdout)
        if mtu > theirs:
            raise NotAvailableError(f"the load host's {route[1]} has an MTU of only {theirs}")
        return own[1]

    # What results say of it

    def is_emulated(self, facts: Facts) -> bool:
        """Whatever group the inventory puts it in."""
        # A hypervisor can hide its flag.
        return "hypervisor" in facts.cpu_flags or facts.dmi.names_a_hypervisor

    def machine_kind(self, facts: Facts | None = None) -> MachineKind:
        """Without facts, it is taken for hardware."""
        if facts and self.is_emulated(facts):
            return kind_of_vm(self.platform_name("", facts, emulated=True))
        return "hardware"

    def platform_name(self, board: str, facts: Facts, *, emulated: bool) -> str:
        model = facts.dmi.model or "unknown model"
        return f"{'vm' if emulated else 'linux'}/{model}/{facts.short_cpu}"

    def advise_on_group(self, board: str, facts: Facts) -> None:
        """Tell the user if the inventory seems to have it in the wrong group."""

    def machine_provenance(self) -> dict[str, object]:
        return {"accelerator": None}

    def is_defined_with_tpm(self) -> bool | None:
        """None if the lab does not define its hardware."""
        return None

    # Its system

    def install_packages(self, packages: Sequence[str]) -> None:
        ensure_packages(self.shell, packages, self.say)

    def add_to_next_boot(self, kernel_arguments: str) -> None:
        self.require(self.kind.may_switch_power, "rebooted")
        grub.add_to_next_boot(self.name, self.shell, kernel_arguments)

    # Its sleep, if it has the sleep guard

    def is_asleep(self) -> bool:
        return False

    def require_awake(self) -> None:
        if self.is_asleep():
            raise AsleepError(self.name)

    def allow_waking(self) -> None:
        """Set the running system up so that `wake` will work after any suspend."""

    def suspend(self) -> None:
        raise NotAvailableError(f"the lab cannot suspend {self.name}")

    def wake(self) -> None:
        raise NotAvailableError(f"the lab cannot wake {self.name}")

    # Its firmware

    @staticmethod
    def check_board(name: str, board: Board) -> None:
        if board.emulated:
            raise UsageError(
                f"{name} has firmware_board {board.name}, but it is not a VM, so it cannot be a q35"
            )

    def check_programmer(self, variable: str, programmer: str) -> None:
        """Refuse one that cannot lead to its chip."""

    def flash_folder(self, flash_host: str, programmer: str) -> str:
        """Where on that machine the programmer works."""
        return str(self.state) if flash_host == CONTROLLER else f"/var/lib/smmlab/{self.name}"
