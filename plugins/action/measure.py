"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.variables import BenchSettings
from smmlab.measure.host_run import HostMeasurement, LoadHosts
from smmlab.provision.outdated import require_up_to_date


class ActionModule(LabAction):
    def step(self, runs: list[str]) -> Result:
        settings = self.settings(BenchSettings)
        load_host, resuming = settings.bench_load_host, bool(settings.bench_resume)
        name = self.host.name
        usual = outside = self.shell_on(load_host, root=False)
        laptop = None
        if load_host == name:
            outside = self.shell_on(self.host.default_outside_load_host(), root=False)
        elif self.kind_of(load_host).kind.is_laptop:
            laptop = self.shell_on(load_host, root=True)
        measurement = HostMeasurement(
            self.switch, self.firmware.firmware_board, LoadHosts(usual, outside, laptop)
        )
        check = partial(require_up_to_date, self.host, self.wanted) if resuming else None
        summary = measurement.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if measurement.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
