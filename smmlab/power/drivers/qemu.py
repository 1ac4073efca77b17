"""A VM's power switch: QEMU, booting the chip image."""

from contextlib import suppress

from smmlab.core.errors import LabError
from smmlab.hosts.kinds import Vm
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.accelerator import kvm_failure, kvm_refusal, why_not_kvm
from smmlab.hosts.vm.backlog import BACKLOG, read_backlog
from smmlab.hosts.vm.machine import existing_machine
from smmlab.hosts.vm.network import forwarded_ports
from smmlab.hosts.vm.placement import open_vm_folder
from smmlab.power.console import console_log
from smmlab.power.drivers import PowerDriver


class Driver(PowerDriver):
    works_on = Vm  # it would report a running laptop as off

    def turn_on(self) -> None:
        lab, name = self.host.lab, self.host.name
        if existing_machine(lab, name).accelerator == "kvm":
            with open_vm_folder(lab, name) as vm_folder:
                if obstacle := why_not_kvm(vm_folder.shell):
                    raise kvm_refusal(vm_folder, obstacle)
        qemu.start(lab, name)
        if (backlog := read_backlog(lab, name)) and backlog < BACKLOG:
            self.host.say(
                f"its ports have a backlog of {backlog}, not {BACKLOG}, so many clients at once "
                "can stall. A sample in which they do is invalid"
            )

    def turn_off(self) -> None:
        qemu.stop(self.host.lab, self.host.name)

    def is_on(self) -> bool:
        return qemu.running_pid(self.host.lab, self.host.name) is not None

    def reason_to_boot_again(self) -> str | None:
        machine, log = existing_machine(self.host.lab, self.host.name), console_log(self.host)
        handed_over = log.exists() and b"Booting from ROM" in log.read_bytes()
        if handed_over and machine.accelerator == "tcg" and machine.cpus > 1 and self.is_on():
            return "its kernel has stalled, as one with several emulated CPUs sometimes does"
        return None

    def check_own_faults(self) -> None:
        lab, name = self.host.lab, self.host.name
        forwarded_ports(lab, name)  # raises if the way in is what is damaged
        machine, failure = existing_machine(lab, name), None
        if machine.accelerator != "kvm":
            return
        with open_vm_folder(lab, name) as vm_folder, suppress(LabError):
            failure = kvm_failure(vm_folder, machine)
        if failure:
            self.turn_off()
            raise kvm_refusal(vm_folder, failure)

    def fetch_console(self) -> None:
        qemu.fetch_console(self.host.lab, self.host.name)
