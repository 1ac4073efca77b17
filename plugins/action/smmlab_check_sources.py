"""Refuses a host that is behind its sources or the inventory."""

from smmlab.bridge.action import LabAction, Result
from smmlab.outdated import require_up_to_date


class ActionModule(LabAction):
    def step(self) -> Result:
        require_up_to_date(self.host, self.wanted)
        return {}
