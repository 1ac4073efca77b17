"""The base of the action plugins that, run for the controller, act on VMs that are not listed."""

from collections.abc import Iterator

from smmlab.ansible.power_action import PowerAction
from smmlab.ansible.vm_hosts import follow_inventory
from smmlab.core.inventory_file import GROUPS
from smmlab.core.places import CONTROLLER
from smmlab.power.settings import PowerSettings
from smmlab.power.switch import Switch
from smmlab.power.unlisted_vms import unlisted_vm_names, unlisted_vm_switch


class UnlistedVmAction(PowerAction):
    @property
    def on_controller(self) -> bool:
        in_lab = {*GROUPS} & set(self.variables["group_names"])
        return self.variables["inventory_hostname"] == CONTROLLER and not in_lab

    def strays(self) -> Iterator[Switch]:
        for name in unlisted_vm_names(self.lab, self.variables["groups"].get("vm", ())):
            follow_inventory(self.lab, name, self.variables)
            with unlisted_vm_switch(self.host, name, self.settings(PowerSettings)) as switch:
                yield switch
