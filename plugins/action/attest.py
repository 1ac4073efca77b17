"""Attests one host, and stores the outcome."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.variables import AttestSettings
from smmlab.provision.deploy.install import ServerModes
from smmlab.provision.outdated import require_manifest_up_to_date
from smmlab.results.inspections import store_inspection
from smmlab.security.attest import attest_host


class ActionModule(LabAction):
    def step(self, run: str, just_deployed: bool) -> Result:
        self.firmware.check(self.host.name, self.host.check_board)
        manifest = None if self.firmware.is_stock else self.firmware.manifest_file(self.lab)
        if manifest and not just_deployed:
            require_manifest_up_to_date(self.host, self.firmware)
        modes = self.settings(ServerModes).server_modes
        enrolling = self.settings(AttestSettings).attest_enrol
        found = attest_host(self.host, manifest, modes, enrolling=enrolling)
        store_inspection(self.lab, run, found)
        return {
            "failed": found.outcome == "failed",
            "msg": found.reason if found.outcome == "failed" else found.outcome,
            "answer": {"attestation": found.model_dump(mode="json")},
        }
