"""Scans all of one host's servers."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import RunFolder
from smmlab.results.scans import Depth
from smmlab.security.scan.scan_host import scan_host


class ActionModule(LabAction):
    _supports_check_mode = True
    stores_failures = True

    def step(self, run: RunFolder, scan_depth: Depth) -> Result:
        if self._task.check_mode:
            return would(f"scan its servers, at the depth {scan_depth}")
        return {"changed": True, "msg": scan_host(self.host, run, scan_depth)}
