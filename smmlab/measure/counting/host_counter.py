"""A host's instruction counter, which only an emulated VM has."""

from smmlab.core.errors import HostLostError, LabError, NotAvailableError
from smmlab.hosts.host import Host
from smmlab.hosts.vm import counter_plugin
from smmlab.hosts.vm.machine import existing_machine
from smmlab.hosts.vm.placement import open_vm_folder


def _why_not_counted(host: Host) -> str | None:
    if not host.can_count_instructions:
        return "only the lab's own emulated VMs can count instructions"
    if existing_machine(host.lab, host.name).accelerator == "kvm":
        return "a VM under KVM cannot count instructions; one with vm_accel=tcg can"
    return None


def can_count_without_restart(host: Host) -> bool:
    """The counter must be off. Raises NotAvailableError if a restart would not help."""
    if reason := _why_not_counted(host):
        raise NotAvailableError(reason)
    with open_vm_folder(host.lab, host.name) as vm_folder:
        try:
            if counter_plugin.is_loaded(vm_folder):
                return True
            # The plugin that is installed next is not the running one.
            counter_plugin.forget_counts(vm_folder)
            counter_plugin.install_plugin(vm_folder)
        except HostLostError:
            raise
        except LabError as error:
            raise NotAvailableError(str(error)) from error
    return False


def stop_counting(host: Host) -> None:
    if host.can_count_instructions:
        with open_vm_folder(host.lab, host.name) as vm_folder:
            counter_plugin.switch_counter(vm_folder, counter_plugin.OFF)
