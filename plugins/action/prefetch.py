"""Fills the cache with sources, the build root and the guest image."""

from typing import Annotated, Any

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.vm_hosts import listed_vms
from smmlab.firmware.prefetch import missing_from_cache, prefetch
from smmlab.provision.deploy.settings import NO_SERVERS, ServerModes

# Unchecked, since a mistake in one host's variables must fail only that host.
HostVariables = Annotated[dict[str, dict[str, Any]], "Each host's firmware and server variables."]


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, hosts: HostVariables) -> Result:
        vms = [hosts[name] for name in listed_vms(self.variables) if name in hosts]
        if not vms and all(map(_builds_nothing, hosts.values())):
            return {}
        usual_rom = any(map(_wants_usual_rom, vms))
        if self._task.check_mode:
            missing = missing_from_cache(guest=bool(vms), usual_rom=usual_rom)
            return would(f"get {', '.join(missing)}") if missing else {}
        return {"changed": prefetch(guest=bool(vms), usual_rom=usual_rom, say=self.say)}


def _wants_usual_rom(variables: dict[str, Any]) -> bool:
    chosen = variables["firmware_flavour"] or variables["firmware_word_bits"]
    return variables["firmware_source"] == "coreboot" and not chosen


def _builds_nothing(variables: dict[str, Any]) -> bool:
    modes = ServerModes(server_modes=variables["server_modes"]).server_modes
    return variables["firmware_source"] == "stock" and modes == NO_SERVERS
