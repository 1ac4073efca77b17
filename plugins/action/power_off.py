"""Shuts a host down. For the controller, it shuts down the VMs that have left the inventory."""

from smmlab.ansible.action import Result
from smmlab.ansible.arguments import Power
from smmlab.ansible.unlisted_vm_action import UnlistedVmAction
from smmlab.power.switch import Switch
from smmlab.power.unlisted_vms import stop_unlisted_vms


class ActionModule(UnlistedVmAction):
    def step(self, power: Power) -> Result:
        if self.on_controller:
            stopped = stop_unlisted_vms(self.unlisted_vms(power))
            return {"changed": bool(stopped), "msg": "\n".join(stopped)}
        was_on = Switch(self.host, power).shut_down()
        return {"changed": was_on, "msg": "stopped" if was_on else "already off"}
