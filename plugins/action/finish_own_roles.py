"""Notes on the host that the lab's own roles have finished."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.hosts.own_roles import record_finish


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        names: Annotated[list[str], "As M(smmlab.lab.start_own_roles) returned them."],
    ) -> Result:
        if not self._task.check_mode:
            record_finish(self.host, names)
        return {}
