"""VMs that the lab started, and that have since been renamed or taken out of the inventory."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from smmlab.core.errors import AsleepError, LabError
from smmlab.core.places import Lab
from smmlab.hosts.host import Host
from smmlab.hosts.kinds import Vm
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.network import vm_target
from smmlab.power.settings import PowerSettings
from smmlab.power.switch import Switch


def unlisted_vm_names(lab: Lab, listed: Collection[str]) -> list[str]:
    names = sorted(folder.name for folder in (lab.state / "hosts").glob("*"))
    return [name for name in names if name not in listed and qemu.may_be_running(lab, name)]


@contextmanager
def unlisted_vm_switch(controller: Host, name: str, settings: PowerSettings) -> Iterator[Switch]:
    with vm_target(controller.lab, name).session(root=True) as shell:
        host = Vm(controller.lab, name, name, shell, controller.say, controller.prompt)
        yield Switch(host, settings.model_copy(update={"power_driver": "qemu"}))


def stop_unlisted_vms(switches: Iterable[Switch]) -> list[str]:
    """Returns a line for each one that was on. One that fails keeps no other running."""
    stopped, problems = [], []
    for switch in switches:
        host = switch.host
        try:
            if switch.shut_down():
                stopped.append(f"stopped {host.name}, which is no longer in the inventory")
            qemu.stop(host.lab, host.name)  # notes that one which went off by itself is off
        except AsleepError:
            problems.append(f"{host.name} is asleep. Put it back in the inventory, and wake it")
        except LabError as error:
            problems.append(
                f"{host.name}, no longer in the inventory, may still be running: {error}\n"
                f"If it is gone for good, delete {host.state}"
            )
    if problems:
        raise LabError("\n".join([*stopped, *problems]))
    return stopped
