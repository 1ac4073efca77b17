"""Power-cycles a host that is on and does not answer."""

from smmlab.ansible.action import Result
from smmlab.ansible.power_action import PowerAction
from smmlab.power.recover import Reviver


class ActionModule(PowerAction):
    def step(self) -> Result:
        if not self.switch.driver.is_on():
            return {}
        reviver = Reviver(self.switch)
        reviver.wake()
        said = "It had hung, and was power-cycled." * reviver.cycled
        return {"changed": reviver.cycled, "answer": {"remark": [self.host.name, said]}}
