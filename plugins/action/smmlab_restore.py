"""Puts a stored backup on a host's chip."""

from smmlab.ansible.action import Result
from smmlab.ansible.flash_action import FlashAction
from smmlab.core.errors import UsageError


class ActionModule(FlashAction):
    def step(self, backup: str, rescue: bool) -> Result:
        if len(hosts := self.variables["ansible_play_hosts_all"]) > 1:
            raise UsageError(f"choose one of {', '.join(hosts)} with --limit")
        done = self.flasher().restore(backup, rescue=rescue, preview=self._task.check_mode)
        return {"changed": done.changed, "msg": done.summary}
