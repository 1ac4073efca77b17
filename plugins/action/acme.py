"""Orders a certificate for the key in SMM if one is due, and reloads the units that use it."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Acme
from smmlab.core.errors import LabError
from smmlab.provision.acme.renew import renew, why_due


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, acme: Acme) -> Result:
        acme.check(self.lab, self.host.name)
        if not self._task.check_mode:
            done = renew(self.host, acme)
            return {"changed": bool(done), "msg": ", and ".join(done)}
        try:
            reason = why_due(self.host, acme)
        except (LabError, FileNotFoundError):  # --check has not booted or deployed it
            return would(f"order a certificate from {acme.acme_directory}, if one is due")
        return would(f"order a certificate, as {reason}") if reason else {}
