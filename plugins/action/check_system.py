"""Refuses a host that is not Debian 12 or 13 on x86-64 with systemd.

A host with neither servers nor systemd may run anything. The step returns `has_systemd`.
"""

from smmlab.ansible.action import LabAction, Result
from smmlab.core.inventory import Names
from smmlab.hosts.facts import read_facts
from smmlab.hosts.software import has_systemd, require_supported, require_systemd
from smmlab.provision.deploy.settings import NO_SERVERS


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, server_modes: Names) -> Result:
        name, shell = self.host.name, self.host.shell
        if server_modes == NO_SERVERS and not has_systemd(shell):
            return {
                "has_systemd": False,
                "msg": "left as it is, as it has neither servers nor systemd",
            }
        require_systemd(name, shell)
        require_supported(name, read_facts(shell))
        return {"has_systemd": True}
