"""Takes every host's lease. It is one task for them all, as the order matters.

It returns the hosts whose lease is another's as `busy`.
"""

import sys
from contextlib import suppress

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.shown_command import shown_command
from smmlab.ansible.variables import Wait
from smmlab.core.errors import LabError
from smmlab.hosts.lease.acquire import lease_location, take_all
from smmlab.hosts.lease.lease import Lease, LeaseSeconds


class ActionModule(LabAction):
    def step(self, lease_seconds: LeaseSeconds, lease_wait: Wait) -> Result:
        lease_set = self.lease_set
        names = [str(name) for name in self.variables["ansible_play_hosts"]]
        if lease_set.owner is None:
            lease_set.begin(self.playbook.pid, shown_command("ansible-playbook", sys.argv[1:]))
        leases = []
        for name in [name for name in names if lease_set.lease_seconds(name) is None]:
            lease_set.add_host(name, lease_seconds)
            with suppress(LabError):  # that host's own next step says what is wrong with it
                location = lease_location(self.host_named(name), lease_seconds)
                leases.append(Lease(lease_set, location))
        take_all(leases, lease_wait, self.say)
        return {"busy": [name for name in names if lease_set.refusal(name)]}
