"""Finds the lab's own roles for a stage, and notes their start on the host.

It returns the record's `names`, the `sequences` to loop over, and whether the host is `ready`.
"""

from pathlib import Path
from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.own_playbooks import Stage, own_playbook
from smmlab.ansible.own_roles import describe_role, locate_role
from smmlab.core.errors import HostLostError
from smmlab.core.inventory import Names
from smmlab.firmware.cache import content_key
from smmlab.hosts.own_roles import Applied, record_start


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        stage: Annotated[Stage, "Whether the servers are yet to be deployed."],
        roles: Annotated[Names, "The roles, by their names or their paths from the lab."],
    ) -> Result:
        located = [locate_role(self.lab, name) for name in roles]
        entries = {
            f"{Path(role).name}, {stage}": describe_role(
                role, self._task, self._templar, self.variables
            )
            for role in located
        }
        if playbook := own_playbook(self.lab, stage):
            entries[playbook.name] = Applied(files=content_key(playbook))
        if not self._task.check_mode:
            record_start(self.host, entries)
        elif not self._answers():
            said = would(f"apply, once it is up: {'; '.join(entries)}")
            return {**said, "ready": False, "names": [], "sequences": []}
        # Ansible runs an include once for all hosts that loop over an equal item, where the first
        # of them has it. With the earlier roles in each item, every host keeps its own order.
        sequences = [located[:end] for end in range(1, len(located) + 1)]
        return {"ready": True, "names": list(entries), "sequences": sequences}

    def _answers(self) -> bool:
        try:
            return self.host.shell.run(["true"]).status == 0
        except HostLostError:
            if not self.may_be_off(self.host.name):
                raise
            return False
