"""Answers `status` for one host.

For the controller, it answers for the VMs that have left the inventory.
"""

from smmlab.ansible.action import Result
from smmlab.ansible.arguments import Firmware, Power, Server, Vm
from smmlab.ansible.unlisted_vm_action import UnlistedVmAction
from smmlab.hosts.lease.acquire import describe_lease
from smmlab.power.switch import Switch
from smmlab.provision.outdated import Wanted
from smmlab.workflows.status import host_status


class ActionModule(UnlistedVmAction):
    _supports_check_mode = True
    takes_sleeping_host = True

    def step(self, firmware: Firmware, power: Power, server: Server, vm: Vm) -> Result:
        if not self.on_controller:
            wanted = self.wanted_from(firmware, server, vm)
            return {"answer": {"status": [_with_lease(Switch(self.host, power), wanted)]}}
        vms = [_with_lease(switch, None) for switch in self.unlisted_vms(power)]
        return {"answer": {"status": [each for each in vms if each["state"] != "off"]}}


def _with_lease(switch: Switch, wanted: Wanted | None) -> dict[str, object]:
    found = host_status(switch, wanted)
    return found | {"lease": describe_lease(switch.host, answers=bool(found["kernel"]))}
