"""Scans all of one host's servers."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import RunFolder
from smmlab.results.scans import Depth
from smmlab.security.scan.scan_host import scan_host


class ActionModule(LabAction):
    def step(self, run: RunFolder, scan_depth: Depth) -> Result:
        return {"changed": True, "msg": scan_host(self.host, run, scan_depth)}
