"""Puts a stored backup on a host's chip."""

from smmlab.ansible.action import Result
from smmlab.ansible.arguments import Firmware, Flash, Power
from smmlab.ansible.flash_action import FlashAction
from smmlab.core.errors import UsageError
from smmlab.power.switch import Switch


class ActionModule(FlashAction):
    def step(self, firmware: Firmware, power: Power, flash: Flash) -> Result:
        if len(hosts := self.variables["ansible_play_hosts_all"]) > 1:
            raise UsageError(f"choose one of {', '.join(hosts)} with --limit")
        done = self.flasher(Switch(self.host, power), firmware, flash).restore(
            flash.flash_backup, rescue=flash.flash_by_rescue, preview=self._task.check_mode
        )
        return {"changed": done.changed, "msg": done.summary}
