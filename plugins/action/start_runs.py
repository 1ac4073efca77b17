"""Plans a run for each part of each experiment.

It can instead plan one like an earlier run, or resume some.
One task does this for all hosts, and returns `runs`.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.core.errors import UsageError
from smmlab.core.inventory import Names, role_defaults
from smmlab.experiment.earlier_run import earlier_run, resumable_run
from smmlab.experiment.load import load_experiment
from smmlab.experiment.repetitions import with_repetitions
from smmlab.measure.new_run import start_run
from smmlab.results.store import run_folder

_NOT_READY = "it could not be made ready to measure"


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        bench_experiments: Names,
        bench_quick: bool,
        bench_repetitions: int,
        bench_like: str,
        bench_resume: Names,
        night: Annotated[str, "The night that the runs belong to."] = "",
        may_count: Annotated[bool, "Count instructions too, if no experiment is chosen."] = False,
    ) -> Result:
        if bench_resume and bench_repetitions:
            raise UsageError("a resumed run keeps its own repetitions: set bench_repetitions to 0")
        if bench_resume:
            runs = [resumable_run(self.lab, run).id for run in bench_resume]
            if self._task.check_mode:
                return _previewed(f"resume {', '.join(runs)}")
            return _planned(list(dict.fromkeys(runs)))
        hosts = [str(host) for host in self.variables["ansible_play_hosts_all"]]
        stated = {str(self.variables["hostvars"][host].get("bench_experiments")) for host in hosts}
        if len(stated) > 1:
            raise UsageError("bench_experiments is for the whole lab: set it under [all:vars]")
        if bench_like:
            like = earlier_run(self.lab, bench_like)
            plan = with_repetitions(like.plan, bench_repetitions)
            if self._task.check_mode:
                return _previewed(f"start a run like {like.id}")
            runs = [start_run(self.lab, plan, hosts, seed=like.seed, like=like.id)]
        else:
            names = list(bench_experiments)
            if may_count and self._counts_instructions(names):
                names.append("instructions")
            experiments = [load_experiment(name, self.lab) for name in names]
            plans = [plan for each in experiments for plan in each.plans(quick=bench_quick)]
            plans = [with_repetitions(plan, bench_repetitions) for plan in plans]
            if self._task.check_mode:
                return _previewed(f"run {', '.join(names)}")
            runs = [start_run(self.lab, plan, hosts, night=night or None) for plan in plans]
        for host in set(hosts) - set(self.variables["ansible_play_hosts"]):
            busy = self.lease_set.refusal(host)
            reason = "another command had its lease" if busy else _NOT_READY
            for run in runs:
                run_folder(self.lab, run).add_failure(host, reason)
        return _planned(runs)

    def _counts_instructions(self, experiments: list[str]) -> bool:
        """Not if the user has chosen the experiments or no host can count."""
        own = self.variables["hostvars"][self.variables["inventory_hostname"]]
        if "bench_experiments" in own or experiments != role_defaults()["bench_experiments"]:
            return False
        hosts = map(self.host_named, self.variables["ansible_play_hosts"])
        return any(host.machine_kind() == "emulated" for host in hosts)


def _planned(runs: list[str]) -> Result:
    return {"changed": True, "msg": ", ".join(runs), "runs": runs, "answer": {"runs": runs}}


def _previewed(change: str) -> Result:
    return {**would(change), "runs": []}
