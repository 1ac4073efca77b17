"""Power-cycles a host that is on and does not answer."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power
from smmlab.power.recover import PowerRecovery
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    def step(self, power: Power) -> Result:
        switch = Switch(self.host, power)
        if not switch.driver.is_on():
            return {}
        recovery = PowerRecovery(switch)
        recovery.wake()
        said = "It had hung, and was power-cycled." if recovery.cycled else ""
        return {"changed": recovery.cycled, "answer": {"remark": [self.host.name, said]}}
