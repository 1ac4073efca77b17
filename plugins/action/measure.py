"""Takes all of one host's samples, or those that it still lacks."""

from functools import partial
from typing import Annotated

from smmlab.ansible.action import Result, would
from smmlab.ansible.arguments import Firmware, Flash, Power, Server, Vm
from smmlab.ansible.flash_action import FlashAction
from smmlab.measure.host_run import HostMeasurement, LoadHosts
from smmlab.measure.host_variants import VariantSteps
from smmlab.power.switch import Switch
from smmlab.provision.outdated import require_up_to_date
from smmlab.security.audit.variant_audit import audit_variant


class ActionModule(FlashAction):
    stores_failures = True

    def step(
        self,
        runs: Annotated[list[str], "The runs, from M(smmlab.lab.start_runs)."],
        bench_load_host: str,
        firmware: Firmware,
        flash: Flash,
        power: Power,
        server: Server,
        vm: Vm,
        resuming: Annotated[
            bool, "Boot the host, and check it against its sources, first."
        ] = False,
        audit_variants: Annotated[bool, "Audit each variant while it is on the host."] = True,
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
        switch, inside = Switch(self.host, power), firmware.is_flashed_from_inside
        steps = VariantSteps(
            self.variant_installer(switch, firmware, flash),
            partial(audit_variant, self.host, flashed_from_inside=inside)
            if audit_variants
            else None,
            self._show_ratios,
        )
        load_hosts = LoadHosts(usual, outside, laptop)
        measurement = HostMeasurement(switch, firmware.firmware_board, load_hosts, steps)
        wanted = self.wanted_from(firmware, server, vm)
        check = partial(require_up_to_date, self.host, wanted) if resuming else None
        summary = measurement.measure(runs, resuming=resuming, check_sources=check)
        answer = {"power_cycled": name} if measurement.power_cycled else {}
        return {"changed": True, "msg": summary, "answer": answer}

    def _show_ratios(self, run: str) -> None:
        from smmlab.report.text.variant_wording import ratio_sentences  # SciPy is slow to load

        for sentence in ratio_sentences(self.lab, run, self.host.name):
            self.host.say(sentence)
