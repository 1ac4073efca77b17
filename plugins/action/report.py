"""Builds the report from the lab's results."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.report.write_report import build_report
from smmlab.results.damage import collected_damage


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self) -> Result:
        if self._task.check_mode:
            return would("build the report")
        with collected_damage() as found:
            page = build_report(self.lab)
        damage = [[str(each.path), each.cause, each.fix] for each in found]
        return {"changed": True, "answer": {"report": str(page), "damage": damage}}
