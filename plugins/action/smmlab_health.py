"""Checks that one host is fit to measure."""

from smmlab.bridge.action import LabAction, Result
from smmlab.nightly.health import check_health


class ActionModule(LabAction):
    def step(self) -> Result:
        found = check_health(self.host.shell)
        return {"msg": found, "answer": {"remark": [self.host.name, found]}}
