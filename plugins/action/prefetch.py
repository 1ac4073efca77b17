"""Fills the cache with sources, the build root and the guest image."""

from smmlab.ansible.action import LabAction, Result
from smmlab.core.host_kinds import kind_of
from smmlab.firmware.prefetch import prefetch
from smmlab.provision.deploy.install import NO_SERVERS, ServerModes


class ActionModule(LabAction):
    def step(self, guest: bool) -> Result:
        if not guest and all(map(self._builds_nothing, self.variables["ansible_play_hosts"])):
            return {}
        usual_rom = any(map(self._wants_usual_rom, self.variables["ansible_play_hosts"]))
        return {"changed": prefetch(guest=guest, usual_rom=usual_rom, say=self.say)}

    def _wants_usual_rom(self, host: str) -> bool:
        variables = self.variables["hostvars"][host]
        chosen = any(variables.get(f"firmware_{name}") for name in ("flavour", "word_bits"))
        built = variables.get("firmware_source", "coreboot") == "coreboot"
        return kind_of(variables["group_names"]).is_vm and built and not chosen

    def _builds_nothing(self, host: str) -> bool:
        variables = self.variables["hostvars"][host]
        modes = ServerModes(server_modes=variables.get("server_modes", [])).server_modes
        may_flash = kind_of(variables["group_names"]).may_flash
        is_stock = not may_flash or variables.get("firmware_source") == "stock"
        return is_stock and modes == NO_SERVERS
