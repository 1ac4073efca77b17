"""Installs the Debian packages that the controller lacks."""

from smmlab.ansible.action import LabAction, Result
from smmlab.core.packages import CONTROLLER_JOBS, install_missing


class ActionModule(LabAction):
    def step(self) -> Result:
        installed = install_missing(CONTROLLER_JOBS, self.lab.logs / "packages.log", self.say)
        return {"changed": bool(installed), "msg": "installed" if installed else ""}
