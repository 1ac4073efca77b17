"""Turns a host on or off, or power-cycles one that is on and does not answer.

For the controller, it shuts down the VMs that have left the inventory.
"""

from typing import Annotated, Literal

from smmlab.ansible.action import Result, would
from smmlab.ansible.arguments import Power
from smmlab.ansible.unlisted_vm_action import UnlistedVmAction
from smmlab.power.recover import PowerRecovery
from smmlab.power.switch import Switch
from smmlab.power.unlisted_vms import stop_unlisted_vms


class ActionModule(UnlistedVmAction):
    _supports_check_mode = True

    def step(
        self,
        state: Annotated[Literal["started", "stopped", "revived"], "How the host is to be left."],
        power: Power,
    ) -> Result:
        if self.on_controller:
            return self._stop_unlisted(power) if state == "stopped" else {}
        actions = {"started": self._start, "stopped": self._stop, "revived": self._revive}
        return actions[state](Switch(self.host, power))

    def _start(self, switch: Switch) -> Result:
        if switch.look():
            return {}
        if self._task.check_mode:
            return would("be turned on")
        return {"changed": True, "msg": f"runs {switch.boot().firmware_version}"}

    def _stop(self, switch: Switch) -> Result:
        if self._task.check_mode:
            is_on = switch.driver.is_on() or switch.look()
            return would("be stopped") if is_on else {"msg": "already off"}
        was_on = switch.shut_down()
        return {"changed": was_on, "msg": "stopped" if was_on else "already off"}

    def _revive(self, switch: Switch) -> Result:
        if not switch.driver.is_on():
            return {}
        if self._task.check_mode:
            return {} if switch.look() else would("be power-cycled, if it still did not answer")
        recovery = PowerRecovery(switch)
        recovery.wake()
        said = "It had hung, and was power-cycled." if recovery.cycled else ""
        return {"changed": recovery.cycled, "answer": {"remark": [self.host.name, said]}}

    def _stop_unlisted(self, power: Power) -> Result:
        if self._task.check_mode:
            names = [each.host.name for each in self.unlisted_vms(power) if each.driver.is_on()]
            return would(f"stop {', '.join(names)}, no longer in the inventory") if names else {}
        stopped = stop_unlisted_vms(self.unlisted_vms(power))
        return {"changed": bool(stopped), "msg": "\n".join(stopped)}
