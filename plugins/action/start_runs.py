"""Makes the folder of each run that was planned.

One task does this for all hosts, and returns `runs`.
"""

from pathlib import Path
from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Plans
from smmlab.measure.new_run import read_planned, start_run
from smmlab.results.store import run_folder

_NOT_READY = "it could not be made ready to measure"


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self, plans: Plans, night: Annotated[str, "The night that the runs belong to."] = ""
    ) -> Result:
        if self._task.check_mode:
            return {"runs": []}
        planned = read_planned(Path(plans))
        hosts = [str(host) for host in self.variables["ansible_play_hosts_all"]]
        runs = [
            start_run(self.lab, hosts=hosts, night=night or None, **dict(each))
            for each in planned.new
        ]
        for host in set(hosts) - set(self.variables["ansible_play_hosts"]):
            busy = self.lease_set.refusal(host)
            reason = "another command had its lease" if busy else _NOT_READY
            for run in runs:
                run_folder(self.lab, run).add_failure(host, reason)
        runs += planned.resumed
        return {"changed": True, "msg": ", ".join(runs), "runs": runs, "answer": {"runs": runs}}
