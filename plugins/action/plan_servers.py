"""Chooses a host's modes, builds their programs, and lists all that the host should have.

It returns `packages`, the arguments for `probe`, and the `record` for `serve`. Under --check it
builds nothing, and returns none of those for a VM or a laptop that does not answer.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Firmware, Server
from smmlab.core.errors import HostLostError
from smmlab.hosts.facts import read_facts
from smmlab.hosts.probe import WantedFile
from smmlab.provision.deploy.plan import plan_servers


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        server: Server,
        firmware: Firmware,
        folders: Annotated[list[WantedFile], "The folders that the servers need."],
    ) -> Result:
        dry_run = bool(self._task.check_mode)
        try:
            facts = read_facts(self.host.shell)
        except (HostLostError, FileNotFoundError):  # --check has not installed ssh
            if not self.may_be_off(self.host.name):
                raise
            return would("install what differs and start the servers, once it answers")
        plan = plan_servers(self.host, facts, server, firmware, folders, may_build=not dry_run)
        return {
            "changed": not plan.is_built,
            "msg": "" if plan.is_built else "its programs would be built and installed",
            **plan.model_dump(mode="json"),
        }
