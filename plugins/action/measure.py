"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial
from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Firmware, Power, Server, Vm
from smmlab.measure.host_run import HostMeasurement, LoadHosts
from smmlab.power.switch import Switch
from smmlab.provision.outdated import require_up_to_date


class ActionModule(LabAction):
    _supports_check_mode = True
    stores_failures = True

    def step(
        self,
        runs: Annotated[list[str], "The runs, from M(smmlab.lab.start_runs)."],
        bench_load_host: str,
        firmware: Firmware,
        power: Power,
        server: Server,
        vm: Vm,
        resuming: Annotated[
            bool, "Boot the host, and check it against its sources, first."
        ] = False,
    ) -> Result:
        if self._task.check_mode:
            return would(f"be measured, with the load from {bench_load_host}")
        name, load_host = self.host.name, bench_load_host
        usual = outside = self.shell_on(load_host, root=False)
        laptop = None
        if load_host == name:
            outside = self.shell_on(self.host.default_outside_load_host(), root=False)
        elif self.kind_of(load_host).kind.is_laptop:
            laptop = self.shell_on(load_host, root=True)
        measurement = HostMeasurement(
            Switch(self.host, power), firmware.firmware_board, LoadHosts(usual, outside, laptop)
        )
        wanted = self.wanted_from(firmware, server, vm)
        check = partial(require_up_to_date, self.host, wanted) if resuming else None
        summary = measurement.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if measurement.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}
