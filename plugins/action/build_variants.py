"""Builds the planned variants for one host, and checks that it may be given them.

It touches neither the chip nor the power.
"""

from pathlib import Path
from typing import Annotated

from smmlab.ansible.action import Result, would
from smmlab.ansible.arguments import Firmware, Flash, Plans, Power
from smmlab.ansible.flash_action import FlashAction
from smmlab.measure.new_run import read_planned
from smmlab.measure.order import most_variant_changes
from smmlab.power.switch import Switch
from smmlab.provision.variants.install import VariantBuildError
from smmlab.results.records import Variant


class ActionModule(FlashAction):
    def step(
        self,
        plans: Plans,
        firmware: Firmware,
        power: Power,
        flash: Flash,
        night: Annotated[str, "In a night, a variant that does not build fails only itself."] = "",
    ) -> Result:
        runs = read_planned(Path(plans)).new
        variants = {name: variant for run in runs for name, variant in run.variants.items()}
        if self._task.check_mode:
            return would(f"build {', '.join(variants)}")
        writes = sum(most_variant_changes(run.plan) for run in runs)
        installer = self.variant_installer(Switch(self.host, power), firmware, flash)
        builds = installer.build(variants)
        try:
            for build in builds.values():
                if isinstance(build, VariantBuildError) and not night:
                    raise build
            installer.check(builds, writes)
        except VariantBuildError as error:
            failure = {"failed": True, "msg": str(error), "exit_status": error.exit_status}
            return {**failure, "answer": {"unbuilt": error.variant}}
        for name in (name for name, each in variants.items() if each == Variant()):
            self.host.say(f"the variant {name} has no edits, so it is the same build as default")
        return {"msg": ", ".join(variants)}
