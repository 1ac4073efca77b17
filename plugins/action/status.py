"""Answers `status` for one host.

For the controller, it answers for the VMs that have left the inventory.
"""

from smmlab.ansible.action import Result
from smmlab.ansible.arguments import Firmware, Power, Server, Vm
from smmlab.ansible.unlisted_vm_action import UnlistedVmAction
from smmlab.power.switch import Switch
from smmlab.workflows.status import host_status


class ActionModule(UnlistedVmAction):
    _supports_check_mode = True
    takes_sleeping_host = True

    def step(self, firmware: Firmware, power: Power, server: Server, vm: Vm) -> Result:
        if not self.on_controller:
            wanted = self.wanted_from(firmware, server, vm)
            return {"answer": {"status": [host_status(Switch(self.host, power), wanted)]}}
        vms = [host_status(switch, None) for switch in self.unlisted_vms(power)]
        return {"answer": {"status": [each for each in vms if each["state"] != "off"]}}
