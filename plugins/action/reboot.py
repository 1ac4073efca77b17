"""Restarts a host through the lab's power switch. That obeys a hold, and records the console.

It returns the new boot's `kernel_arguments`.
"""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, power: Power) -> Result:
        if self._task.check_mode:
            return {"changed": True, "msg": "would reboot"}
        facts = Switch(self.host, power).reboot()
        return {"changed": True, "kernel_arguments": facts.kernel_arguments.split()}
