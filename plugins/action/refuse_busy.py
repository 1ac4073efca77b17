"""Fails a host whose lease is another's."""

from smmlab.ansible.action import LabAction, Result
from smmlab.core.errors import LabError, UsageError


class ActionModule(LabAction):
    def step(self) -> Result:
        everyone = all(map(self.lease_set.refusal, self.variables["ansible_play_hosts_all"]))
        reason = self.lease_set.refusal(self.variables["inventory_hostname"])
        raise (UsageError if everyone else LabError)(reason)
