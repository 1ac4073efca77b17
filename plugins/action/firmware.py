"""Builds a host's firmware into the lab directory."""

from smmlab.ansible.action import LabAction, Result
from smmlab.hosts.kinds import host_kind


class ActionModule(LabAction):
    # A dry run of flashing compares the real ROM with the chip, and a build touches no host.
    _supports_check_mode = True

    def step(self) -> Result:
        kind = host_kind(self.variables["group_names"])
        self.firmware.check(self.variables["inventory_hostname"], kind.check_board)
        if self.firmware.is_stock:
            return {"msg": "stock firmware: nothing to build", "rom": "", "build_id": ""}
        firmware = self.firmware.install(self.lab)
        built = {"rom": str(firmware.rom), "build_id": firmware.build_id}
        return {
            "changed": firmware.changed,
            "msg": f"{firmware.rom.relative_to(self.lab.root)} is build {firmware.build_id}",
            "answer": {"firmware": built},
            **built,
        }
