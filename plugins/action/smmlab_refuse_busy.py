"""Fails a host whose lease is another's."""

from smmlab.bridge.action import LabAction, Result
from smmlab.errors import LabError, UsageError


class ActionModule(LabAction):
    def step(self) -> Result:
        everyone = all(map(self.tenure.refusal, self.variables["ansible_play_hosts_all"]))
        reason = self.tenure.refusal(self.variables["inventory_hostname"])
        raise (UsageError if everyone else LabError)(reason)
