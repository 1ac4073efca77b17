"""Audits one host, stores what it found, and fails on any problem."""

from smmlab.ansible.action import LabAction, Result
from smmlab.results.inspections import store_inspection
from smmlab.security.audit.audit_host import audit_host


class ActionModule(LabAction):
    def step(self, run: str, lenient: bool) -> Result:
        inside = self.firmware.is_flashed_from_inside
        audit = audit_host(self.host, flashed_from_inside=inside, lenient=lenient)
        store_inspection(self.lab, run, audit)
        return {
            "failed": bool(audit.problems),
            "msg": "\n".join(audit.problems or audit.reasons),
            "answer": {"audit": audit.model_dump(mode="json")},
        }
