"""Settles the one folder that all hosts' inspections of one kind go to.

It returns that folder's name as `run`. For a scan, it also fetches testssl.sh.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal

from smmlab.ansible.action import LabAction, Result, would
from smmlab.firmware.testssl import fetch_testssl
from smmlab.results.store import new_run_folder, run_folder


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        kind: Annotated[Literal["scan", "audit", "attest", "integrity"], "What the folder is for."],
        run: Annotated[str, "A run whose folder is taken, in place of a new one."] = "",
    ) -> Result:
        if self._task.check_mode:
            return {"run": run} if run else {**would("make a folder in results/"), "run": ""}
        if kind == "scan":
            fetch_testssl()
        now = datetime.now(UTC)
        folder = run_folder(self.lab, run) if run else new_run_folder(self.lab, kind, now)
        name = folder.path.name
        return {
            "changed": not run,
            "msg": "" if run else name,
            "run": name,
            "answer": {f"{kind}_run": name},
        }
