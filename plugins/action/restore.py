"""Puts a stored backup on a host's chip."""

from smmlab.ansible.action import Result
from smmlab.ansible.flash_action import FlashAction
from smmlab.core.errors import UsageError
from smmlab.provision.flash.settings import FlashSettings


class ActionModule(FlashAction):
    def step(self) -> Result:
        if len(hosts := self.variables["ansible_play_hosts_all"]) > 1:
            raise UsageError(f"choose one of {', '.join(hosts)} with --limit")
        settings = self.settings(FlashSettings)
        done = self.flasher().restore(
            settings.flash_backup, rescue=settings.flash_by_rescue, preview=self._task.check_mode
        )
        return {"changed": done.changed, "msg": done.summary}
