"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial

from smmlab.bench.bench import Bench, Senders
from smmlab.bridge.action import Result
from smmlab.bridge.powered import PoweredAction
from smmlab.hosts.host import CONTROLLER
from smmlab.inventory import LAPTOP_GROUPS
from smmlab.outdated import require_up_to_date
from smmlab.vm.site import machine_of


class ActionModule(PoweredAction):
    def step(self, runs: list[str], resuming: bool, bench_load_host: str) -> Result:
        name, groups = self.host.name, self.variables["groups"]
        usual = outside = self.shell_on(bench_load_host, root=False)
        if bench_load_host == name:
            nearest = machine_of(self.lab, name) if self.host.is_vm else CONTROLLER
            outside = self.shell_on(nearest, root=False)
        laptops = {host for group in LAPTOP_GROUPS for host in groups.get(group, ())} - {name}
        laptop = self.shell_on(bench_load_host, root=True) if bench_load_host in laptops else None
        bench = Bench(self.switch, self.firmware.firmware_board, Senders(usual, outside, laptop))
        check = partial(require_up_to_date, self.host, self.wanted) if resuming else None
        summary = bench.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if bench.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
