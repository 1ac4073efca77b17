"""Builds the planned variants for one host, and checks that it may be given them.

It touches neither the chip nor the power.
"""

from pathlib import Path

from smmlab.ansible.action import Result, would
from smmlab.ansible.arguments import Firmware, Flash, Plans, Power
from smmlab.ansible.flash_action import FlashAction
from smmlab.measure.new_run import read_planned
from smmlab.measure.order import most_variant_changes
from smmlab.power.switch import Switch
from smmlab.provision.variants.install import VariantBuildError


class ActionModule(FlashAction):
    def step(self, plans: Plans, firmware: Firmware, power: Power, flash: Flash) -> Result:
        runs = read_planned(Path(plans)).new
        variants = {name: variant for run in runs for name, variant in run.variants.items()}
        if self._task.check_mode:
            return would(f"build {', '.join(variants)}")
        writes = sum(most_variant_changes(run.plan) for run in runs)
        installer = self.variant_installer(Switch(self.host, power), firmware, flash)
        try:
            builds = installer.build(variants)
        except VariantBuildError as error:
            failure = {"failed": True, "msg": str(error), "exit_status": error.exit_status}
            return {**failure, "answer": {"unbuilt": error.variant}}
        installer.check(builds, writes)
        return {"msg": ", ".join(variants)}
