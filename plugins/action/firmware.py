"""Builds a host's firmware into the lab directory.

It returns the path as `rom`, and `build_id`. Both are empty for stock firmware, and under
--check for a ROM that has yet to be built.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Firmware
from smmlab.core.packages import missing_on_controller, package_list
from smmlab.hosts.kinds import host_kind


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        firmware: Firmware,
        even_in_check_mode: Annotated[
            bool, "Build under --check too, if the controller has its packages."
        ] = False,
    ) -> Result:
        kind = host_kind(self.variables["group_names"])
        firmware.check(self.variables["inventory_hostname"], kind.check_board)
        if firmware.is_stock:
            return {"msg": "stock firmware: nothing to build", "rom": "", "build_id": ""}
        builds = not self._task.check_mode or (even_in_check_mode and _can_build())
        installed = firmware.install(self.lab) if builds else firmware.installed(self.lab)
        if installed is None:
            build_id = firmware.build_ids(self.lab)[0]
            return {**would(f"make build {build_id}"), "rom": "", "build_id": ""}
        built = {"rom": str(installed.rom), "build_id": installed.build_id}
        return {
            "changed": installed.changed,
            "msg": f"{installed.rom.relative_to(self.lab.root)} is build {installed.build_id}",
            "answer": {"firmware": built},
            **built,
        }


def _can_build() -> bool:
    return not missing_on_controller(package_list("controller_packages"))
