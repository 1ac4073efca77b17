"""Takes every host's lease. It is one task for them all, as the order matters."""

import sys
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from smmlab.ansible.action import LabAction, Result
from smmlab.core.errors import LabError
from smmlab.hosts.lease.acquire import spot_of, take_all
from smmlab.hosts.lease.lease import Lease, LeaseSeconds


class ActionModule(LabAction):
    def step(
        self,
        lease_wait: Annotated[float, Field(ge=0, allow_inf_nan=False)],
        lease_seconds: LeaseSeconds,
    ) -> Result:
        tenure, names = self.tenure, [str(name) for name in self.variables["ansible_play_hosts"]]
        if tenure.owner is None:
            tenure.begin(self.playbook.pid, ["ansible-playbook", *sys.argv[1:]])
        leases = []
        for name in [name for name in names if tenure.lease_seconds(name) is None]:
            tenure.enlist(name, lease_seconds)
            with suppress(LabError):  # that host's own next step says what is wrong with it
                leases.append(Lease(tenure, spot_of(self.host_named(name), lease_seconds)))
        take_all(leases, lease_wait, self.say)
        return {"busy": [name for name in names if tenure.refusal(name)]}
