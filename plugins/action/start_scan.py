"""Fetches the scanner, and settles the folder that every host's scans go in."""

from datetime import UTC, datetime

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.variables import ScanSettings
from smmlab.firmware.testssl import fetch_testssl
from smmlab.results.store import new_run_folder, run_folder


class ActionModule(LabAction):
    def step(self) -> Result:
        fetched = fetch_testssl().built
        if scan_run := self.settings(ScanSettings).scan_run:
            run = run_folder(self.lab, scan_run).path.name
        else:
            run = new_run_folder(self.lab, "scan", datetime.now(UTC)).path.name
        return {"changed": fetched, "run": run, "answer": {"scan_run": run}}
