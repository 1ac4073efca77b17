"""Takes all of one host's samples, or those that it still lacks."""

from smmlab.bridge.action import Result
from smmlab.bridge.powered import PoweredAction
from smmlab.deploy.bench import Bench, Senders
from smmlab.hosts.host import CONTROLLER
from smmlab.vm.site import machine_of


class ActionModule(PoweredAction):
    def step(
        self, runs: list[str], resuming: bool, bench_load_host: str, firmware_board: str
    ) -> Result:
        name, groups = self.host.name, self.variables["groups"]
        usual = outside = self.shell_on(bench_load_host, root=False)
        if bench_load_host == name:
            nearest = machine_of(self.lab, name) if self.host.is_vm else CONTROLLER
            outside = self.shell_on(nearest, root=False)
        laptops = {*groups.get("x200", ()), *groups.get("t60", ())} - {name}
        laptop = self.shell_on(bench_load_host, root=True) if bench_load_host in laptops else None
        bench = Bench(self.switch, firmware_board, Senders(usual, outside, laptop))
        summary = bench.measure(runs, resuming=resuming)
        answer = {"power_cycled": name} if bench.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
