"""How each kind of host in core/host_kinds.py is reached, named and flashed."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from smmlab.core.boards import Board, find_board
from smmlab.core.errors import LabError, NotAvailableError, UsageError
from smmlab.core.host_kinds import LAPTOP, LINUX, VM, kind_of
from smmlab.core.stored_files import DamagedFileError
from smmlab.hosts.facts import Facts, read_facts
from smmlab.hosts.host import LEASE_FOLDER, FlashRules, Host, PowerTraits
from smmlab.hosts.shell import Session, Shell
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm import network, qemu, sleep, tpm
from smmlab.hosts.vm.backlog import read_backlog
from smmlab.hosts.vm.machine import CHIP, existing_machine, read_machine
from smmlab.hosts.vm.monitor import ask_monitor
from smmlab.hosts.vm.packages import install_in_vm
from smmlab.hosts.vm.placement import machine_of, open_vm_folder, read_placement
from smmlab.results.machine_kind import MachineKind, kind_of_vm

_USER_NETWORK_MTU = 1500


class Laptop(Host):
    kind = LAPTOP

    def platform_name(self, board: str, facts: Facts, *, emulated: bool) -> str:
        """Neither an emulated machine nor another model is ever named after a laptop."""
        if not emulated and self._is_another_model(board, facts):
            return super().platform_name(board, facts, emulated=False)
        return f"{'vm' if emulated else board}/{facts.short_cpu}"

    def advise_on_group(self, board: str, facts: Facts) -> None:
        if self._is_another_model(board, facts):
            self.say(
                f"it calls itself {facts.dmi.model}, so its results will not say {board}. An "
                f"ordinary machine belongs in the group {LINUX.groups[0]}, where it is never "
                "rebooted or set up as a laptop"
            )

    def _is_another_model(self, board: str, facts: Facts) -> bool:
        """The lab's firmware, or a board of the user's own, may name its machine in any way."""
        is_usual = board in self.kind.boards.values() and facts.build_id is None
        return is_usual and facts.dmi.rules_out(find_board(board).title)


class Linux(Host):
    """Someone's ordinary machine, which may be a guest of any hypervisor."""

    kind = LINUX

    def is_emulated(self, facts: Facts) -> bool:
        return super().is_emulated(facts) or self._hypervisor() not in ("", "none")

    def platform_name(self, board: str, facts: Facts, *, emulated: bool) -> str:
        name = super().platform_name(board, facts, emulated=emulated)
        # systemd says "kvm" of a QEMU that has it.
        in_software = emulated and self._hypervisor() in ("qemu", "bochs")
        return f"{name}/emulated" if in_software else name

    def _hypervisor(self) -> str:
        return self.shell.run(["systemd-detect-virt", "--vm"]).stdout.strip()


class Vm(Host):
    """A QEMU guest that the lab makes, on the controller or on its `vm_host`."""

    kind = VM
    power = PowerTraits(
        may_ignore_power_on=False,
        driver_is_exact=True,
        boot_poll_seconds=0.25,
        takes_kernel_arguments_while_off=True,
    )
    # Its chip is a file in its own folder, which can always be written again.
    flashing = FlashRules(
        needs_consent=False,
        needs_self_test_in_vm=False,
        needs_second_backups=False,
        takes_clip=False,
        boots_to_show_its_build=False,
        any_failure_stops_others=False,
    )
    locks_outlast_power = True
    can_count_instructions = True

    def vm_host(self) -> str:
        return read_placement(self.lab, self.name).machine

    def machine_shell(self) -> Session:
        return read_placement(self.lab, self.name).session(self.name)

    def lease_file(self) -> str:
        placed = read_placement(self.lab, self.name)
        if placed.ssh is None:
            return str(self.lab.state / "leases" / self.name / "vm")
        return f"{LEASE_FOLDER}/vm-{placed.remote_folder.rpartition('/')[2]}"

    def network_addresses(self) -> list[str]:
        return []

    def outside_address(self) -> str:
        """Only the machine that runs it can reach it."""
        return network.LOOPBACK

    def outside_port(self, port: int) -> int:
        return network.forwarded_ports(self.lab, self.name)[port]

    @contextmanager
    def expose_port(self, port: int) -> Iterator[None]:
        outside = f"tcp:{network.LOOPBACK}:{port}"
        with open_vm_folder(self.lab, self.name) as folder:
            ask_monitor(folder, f"hostfwd_remove {outside}")  # after a command that was killed
            if ask_monitor(folder, f"hostfwd_add {outside}-:{port}"):
                raise LabError(
                    f"QEMU cannot listen on port {port} of {self.vm_host()}: another program has "
                    "it, or it needs root"
                )
            try:
                yield
            finally:
                ask_monitor(folder, f"hostfwd_remove {outside}")

    def jump_host(self) -> SshTarget | None:
        return read_placement(self.lab, self.name).ssh

    def ssh_config(self) -> Path:
        return network.ssh_config(self.lab, self.name)

    def default_outside_load_host(self) -> str:
        return machine_of(self.lab, self.name)

    def check_load_host(self, load_host: str) -> None:
        name, machine = self.name, self.vm_host()
        if load_host not in (name, machine, machine_of(self.lab, name)):
            raise UsageError(
                f"{name} is a VM that only {machine} can reach, so its bench_load_host must be "
                f"{machine} or {name}, not {load_host}. If vm_host has changed, run `smmlab up`"
            )

    def outside_interface(self, mtu: int, sender: Shell) -> str:
        if mtu > _USER_NETWORK_MTU:
            raise NotAvailableError(
                f"QEMU's network has an MTU of {_USER_NETWORK_MTU}. `load: inside` allows more"
            )
        return "eth0"

    def is_emulated(self, facts: Facts) -> bool:
        return True

    def machine_kind(self, facts: Facts | None = None) -> MachineKind:
        with suppress(DamagedFileError):  # whatever needs the definition reports the damage
            if machine := read_machine(self.lab, self.name):
                return kind_of_vm(machine.accelerator)
        return "emulated"

    def platform_name(self, board: str, facts: Facts, *, emulated: bool) -> str:
        machine = existing_machine(self.lab, self.name)
        return f"q35/{machine.cpu}/{machine.accelerator}"

    def machine_provenance(self) -> dict[str, object]:
        machine = existing_machine(self.lab, self.name)
        with open_vm_folder(self.lab, self.name) as vm_folder:
            under = read_facts(vm_folder.shell)
            qemu_version = qemu.version(vm_folder)
            swtpm = {"swtpm": tpm.version(vm_folder)} if machine.tpm else {}
        return {
            "accelerator": machine.accelerator,
            "memory_mib": machine.memory_mib,
            "qemu": qemu_version,
            "listen_backlog": read_backlog(self.lab, self.name),
            **swtpm,
            "vm_host": machine_of(self.lab, self.name),
            "vm_host_cpu": under.cpu,
            "vm_host_cpu_count": under.cpu_count,
            "vm_host_kernel": under.kernel,
        }

    def is_defined_with_tpm(self) -> bool:
        return existing_machine(self.lab, self.name).tpm

    def install_packages(self, packages: Sequence[str]) -> None:
        install_in_vm(self, packages)

    def add_to_next_boot(self, kernel_arguments: str) -> None:
        qemu.add_to_next_boot(self.lab, self.name, kernel_arguments)

    def is_asleep(self) -> bool:
        return sleep.is_asleep(self.lab, self.name)

    def allow_waking(self) -> None:
        self.shell.run(["modprobe", "button"]).check()  # it has no udev to load that

    def suspend(self) -> None:
        self.allow_waking()
        sleep.suspend(self.lab, self.name, self.shell)

    def wake(self) -> None:
        sleep.wake(self.lab, self.name)
        self.shell.run(["true"], brief=True)  # its programs resume after its firmware's hook

    @staticmethod
    def check_board(name: str, board: Board) -> None:
        if not board.emulated:
            raise UsageError(
                f"{name} has firmware_board {board.name}, but it is a VM, so its board must be q35"
            )

    def check_programmer(self, variable: str, programmer: str) -> None:
        # It is written unasked, and a variable meant for the laptops must not lead it to one.
        if programmer.partition(":")[0] != "dummy":
            raise UsageError(f"{self.name} is a VM, so its {variable} must be dummy: {programmer}")

    def flash_folder(self, flash_host: str, programmer: str) -> str:
        placed = read_placement(self.lab, self.name)
        if flash_host in (placed.machine, machine_of(self.lab, self.name)):
            return placed.folder(self.lab, self.name)
        # Anywhere else, the dummy programmer would make a chip of its own and write that.
        if f"image={CHIP}" in re.split("[:,]", programmer):
            raise UsageError(
                f"the chip of {self.name} is on {placed.machine}, so it cannot be flashed on "
                f"{flash_host}. Leave flash_host unset; if vm_host has changed, run `smmlab up`"
            )
        return super().flash_folder(flash_host, programmer)


def host_kind(groups: Collection[str]) -> type[Host]:
    """The class of a host that is in these groups of the inventory."""
    kind = kind_of(groups)
    return next(each for each in (Vm, Laptop, Linux, Host) if each.kind is kind)
