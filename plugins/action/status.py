"""Answers `status` for one host or, for the controller, for VMs that have left the inventory."""

from smmlab.ansible.action import Result
from smmlab.ansible.unlisted_vm_action import UnlistedVmAction
from smmlab.workflows.status import host_status


class ActionModule(UnlistedVmAction):
    _supports_check_mode = True

    def step(self) -> Result:
        if not self.on_controller:
            return {"answer": {"status": [host_status(self.switch, self.wanted)]}}
        vms = [host_status(switch, None) for switch in self.unlisted_vms()]
        return {"answer": {"status": [vm for vm in vms if vm["state"] != "off"]}}
