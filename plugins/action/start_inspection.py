"""Makes the one folder that all hosts' audits, or attestations, go to."""

from datetime import UTC, datetime

from smmlab.ansible.action import LabAction, Result
from smmlab.results.store import new_run_folder


class ActionModule(LabAction):
    def step(self, kind: str) -> Result:
        run = new_run_folder(self.lab, kind, datetime.now(UTC)).path.name
        return {"changed": True, "msg": run, "run": run, "answer": {f"{kind}_run": run}}
