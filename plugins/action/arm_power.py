"""Readies a host for its power driver to turn it on again, as by Wake-on-LAN."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, power: Power) -> Result:
        if not self._task.check_mode:
            Switch(self.host, power).driver.arm()
        return {}
