"""Builds a host's firmware into the lab directory.

It returns the path as `rom`, and `build_id`. Both are empty for stock firmware.
"""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Firmware
from smmlab.hosts.kinds import host_kind


class ActionModule(LabAction):
    # A dry run of flashing compares the real ROM with the chip, and a build touches no host.
    _supports_check_mode = True

    def step(self, firmware: Firmware) -> Result:
        kind = host_kind(self.variables["group_names"])
        firmware.check(self.variables["inventory_hostname"], kind.check_board)
        if firmware.is_stock:
            return {"msg": "stock firmware: nothing to build", "rom": "", "build_id": ""}
        installed = firmware.install(self.lab)
        built = {"rom": str(installed.rom), "build_id": installed.build_id}
        return {
            "changed": installed.changed,
            "msg": f"{installed.rom.relative_to(self.lab.root)} is build {installed.build_id}",
            "answer": {"firmware": built},
            **built,
        }
