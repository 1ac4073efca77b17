"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial

from smmlab.ansible.action import Result
from smmlab.ansible.power_action import PowerAction
from smmlab.core.inventory_faults import LAPTOP_GROUPS
from smmlab.core.places import CONTROLLER
from smmlab.hosts.vm.placement import machine_of
from smmlab.measure.host_run import HostMeasurement, LoadHosts
from smmlab.provision.outdated import require_up_to_date


class ActionModule(PowerAction):
    def step(self, runs: list[str], resuming: bool, bench_load_host: str) -> Result:
        name, groups = self.host.name, self.variables["groups"]
        usual = outside = self.shell_on(bench_load_host, root=False)
        if bench_load_host == name:
            nearest = machine_of(self.lab, name) if self.host.is_vm else CONTROLLER
            outside = self.shell_on(nearest, root=False)
        laptops = {host for group in LAPTOP_GROUPS for host in groups.get(group, ())} - {name}
        laptop = self.shell_on(bench_load_host, root=True) if bench_load_host in laptops else None
        measurement = HostMeasurement(
            self.switch, self.firmware.firmware_board, LoadHosts(usual, outside, laptop)
        )
        check = partial(require_up_to_date, self.host, self.wanted) if resuming else None
        summary = measurement.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if measurement.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
