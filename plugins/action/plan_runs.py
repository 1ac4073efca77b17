"""Plans a run for each part of each experiment.

It can instead plan one like an earlier run, or resume some.
One task does this for all hosts, and returns the file `plans`, and `has_variants`.
"""

from pathlib import Path
from typing import Annotated

from smmlab.ansible.action import LabAction, Result, scratch_folder, would
from smmlab.core.errors import UsageError
from smmlab.core.inventory import Names, role_defaults
from smmlab.experiment.earlier_run import earlier_run, resumable_run
from smmlab.experiment.load import load_experiment
from smmlab.experiment.repetitions import with_repetitions
from smmlab.measure.new_run import NewRun, Planned, read_planned
from smmlab.provision.variants.of_runs import variants_of_plan, variants_to_repeat


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        bench_experiments: Names,
        bench_quick: bool,
        bench_repetitions: int,
        bench_like: str,
        bench_resume: Names,
        may_count: Annotated[bool, "Count instructions too, if no experiment is chosen."] = False,
        plans: Annotated[str, "A file that a command has planned, in place of all those."] = "",
    ) -> Result:
        lab = self.lab
        if plans:
            planned = read_planned(Path(plans))
        elif bench_resume and bench_repetitions:
            raise UsageError("a resumed run keeps its own repetitions: set bench_repetitions to 0")
        elif bench_resume:
            runs = (resumable_run(lab, run).id for run in bench_resume)
            planned = Planned(resumed=list(dict.fromkeys(runs)))
        elif bench_like:
            like = earlier_run(lab, bench_like)
            plan = with_repetitions(like.plan, bench_repetitions)
            variants = variants_to_repeat(lab, like)
            planned = Planned(
                new=[NewRun(plan=plan, variants=variants, seed=like.seed, like=like.id)]
            )
        else:
            experiments = [
                load_experiment(n, lab) for n in self._names(bench_experiments, may_count)
            ]
            found = [plan for each in experiments for plan in each.plans(quick=bench_quick)]
            found = [with_repetitions(plan, bench_repetitions) for plan in found]
            planned = Planned(
                new=[NewRun(plan=p, variants=variants_of_plan(lab, p)) for p in found]
            )
        path = scratch_folder() / "smmlab-plans.json"
        path.write_text(planned.model_dump_json())
        result = {"plans": str(path), "has_variants": any(run.variants for run in planned.new)}
        return {**result, **(would(_change(planned)) if self._task.check_mode else {})}

    def _names(self, experiments: list[str], may_count: bool) -> list[str]:
        hostvars, hosts = self.variables["hostvars"], self.variables["ansible_play_hosts_all"]
        if len({str(hostvars[host].get("bench_experiments")) for host in hosts}) > 1:
            raise UsageError("bench_experiments is for the whole lab: set it under [all:vars]")
        if may_count and self._counts_instructions(experiments):
            return [*experiments, "instructions"]
        return experiments

    def _counts_instructions(self, experiments: list[str]) -> bool:
        """Not if the user has chosen the experiments or no host can count."""
        own = self.variables["hostvars"][self.variables["inventory_hostname"]]
        if "bench_experiments" in own or experiments != role_defaults()["bench_experiments"]:
            return False
        hosts = map(self.host_named, self.variables["ansible_play_hosts"])
        return any(host.machine_kind() == "emulated" for host in hosts)


def _change(planned: Planned) -> str:
    if planned.resumed:
        return f"resume {', '.join(planned.resumed)}"
    if like := planned.new[0].like:
        return f"start a run like {like}"
    return f"run {', '.join(run.plan.experiment for run in planned.new)}"
