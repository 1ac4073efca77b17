"""Asks one host's integrity monitor for a fresh verdict, and stores the outcome."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Monitor, RunFolder
from smmlab.results.inspections import store_inspection
from smmlab.security.integrity.check_host import check_integrity


class ActionModule(LabAction):
    _supports_check_mode = True
    stores_failures = True

    def step(self, run: RunFolder, monitor: Monitor) -> Result:
        if self._task.check_mode:
            return would("check a fresh verdict from its integrity monitor, if it has one")
        found = check_integrity(self.host, monitor)
        store_inspection(self.lab, run, found)
        return {
            "failed": found.has_failed,
            "msg": found.reason if found.has_failed else found.outcome,
            "answer": {"integrity": found.model_dump(mode="json")},
        }
