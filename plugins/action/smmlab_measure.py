"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial

from smmlab.ansible.action import Result
from smmlab.ansible.power_action import PowerAction
from smmlab.measure.host_run import HostMeasurement, LoadHosts
from smmlab.provision.outdated import require_up_to_date


class ActionModule(PowerAction):
    def step(self, runs: list[str], resuming: bool, bench_load_host: str) -> Result:
        name = self.host.name
        usual = outside = self.shell_on(bench_load_host, root=False)
        laptop = None
        if bench_load_host == name:
            outside = self.shell_on(self.host.default_outside_load_host(), root=False)
        elif self.kind_of(bench_load_host).is_quieted_as_load_host:
            laptop = self.shell_on(bench_load_host, root=True)
        measurement = HostMeasurement(
            self.switch, self.firmware.firmware_board, LoadHosts(usual, outside, laptop)
        )
        check = partial(require_up_to_date, self.host, self.wanted) if resuming else None
        summary = measurement.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if measurement.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
