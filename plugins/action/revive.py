"""Power-cycles a host that is on and does not answer."""

from smmlab.ansible.action import LabAction, Result
from smmlab.power.recover import PowerRecovery


class ActionModule(LabAction):
    def step(self) -> Result:
        if not self.switch.driver.is_on():
            return {}
        recovery = PowerRecovery(self.switch)
        recovery.wake()
        said = "It had hung, and was power-cycled." if recovery.cycled else ""
        return {"changed": recovery.cycled, "answer": {"remark": [self.host.name, said]}}
