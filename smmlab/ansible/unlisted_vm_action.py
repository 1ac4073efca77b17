"""The base of the action plugins that, run for the controller, act on VMs that are not listed."""

from collections.abc import Iterator

from smmlab.ansible.action import LabAction
from smmlab.ansible.vm_hosts import follow_inventory, listed_vms
from smmlab.core.places import CONTROLLER
from smmlab.power.settings import PowerSettings
from smmlab.power.switch import Switch
from smmlab.power.unlisted_vms import unlisted_vm_names, unlisted_vm_switch


class UnlistedVmAction(LabAction):
    @property
    def on_controller(self) -> bool:
        return bool(self.variables["inventory_hostname"] == CONTROLLER)

    def unlisted_vms(self, power: PowerSettings) -> Iterator[Switch]:
        for name in unlisted_vm_names(self.lab, listed_vms(self.variables)):
            follow_inventory(self.lab, name, self.variables)
            with unlisted_vm_switch(self.host, name, power) as switch:
                yield switch
