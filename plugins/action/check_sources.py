"""Refuses a host that is behind its sources or the inventory."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Firmware, Server, Vm
from smmlab.core.errors import UsageError
from smmlab.provision.outdated import require_up_to_date


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, firmware: Firmware, server: Server, vm: Vm) -> Result:
        try:
            require_up_to_date(self.host, self.wanted_from(firmware, server, vm))
        except UsageError as refusal:
            if not self._task.check_mode:
                raise
            # An earlier stage of the same dry run may be about to mend it.
            return {"msg": f"would be refused as it is now: {refusal}"}
        return {}
