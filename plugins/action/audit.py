"""Audits one host, stores what it found, and fails on any problem."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Firmware, RunFolder
from smmlab.provision.sleep_guard.passwords import read_password
from smmlab.results.inspections import store_inspection
from smmlab.security.audit.audit_host import audit_host


class ActionModule(LabAction):
    _supports_check_mode = True
    stores_failures = True
    takes_sleeping_host = True

    def step(
        self,
        run: RunFolder,
        firmware: Firmware,
        lenient: Annotated[
            bool, "A host that cannot be audited is no failure, as in `up`."
        ] = False,
        sleep_password_file: str = "",
    ) -> Result:
        if self._task.check_mode:
            return would("read its locks, and search for each key")
        inside = firmware.is_flashed_from_inside
        path = self.lab.root / sleep_password_file
        password = read_password(path) if sleep_password_file and self.host.is_asleep() else None
        audit = audit_host(
            self.host, flashed_from_inside=inside, lenient=lenient, password=password
        )
        store_inspection(self.lab, run, audit)
        return {
            "failed": bool(audit.problems),
            "msg": "\n".join(audit.problems or audit.reasons),
            "answer": {"audit": audit.model_dump(mode="json")},
        }
