"""Scans all of one host's servers."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.variables import ScanSettings
from smmlab.security.scan.scan_host import scan_host


class ActionModule(LabAction):
    def step(self, run: str) -> Result:
        depth = self.settings(ScanSettings).scan_depth
        return {"changed": True, "msg": scan_host(self.host, run, depth)}
