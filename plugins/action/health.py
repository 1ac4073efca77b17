"""Checks that one host is fit to measure."""

from smmlab.ansible.action import LabAction, Result
from smmlab.workflows.nightly.health import check_health


class ActionModule(LabAction):
    def step(self) -> Result:
        found = check_health(self.host.shell)
        return {"msg": found, "answer": {"remark": [self.host.name, found]}}
