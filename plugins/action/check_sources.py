"""Refuses a host that is behind its sources or the inventory."""

from smmlab.ansible.action import LabAction, Result
from smmlab.provision.outdated import require_up_to_date


class ActionModule(LabAction):
    def step(self) -> Result:
        require_up_to_date(self.host, self.wanted)
        return {}
