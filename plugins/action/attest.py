"""Attests one host, and stores the outcome."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Firmware, RunFolder
from smmlab.core.inventory import Names
from smmlab.provision.outdated import require_manifest_up_to_date
from smmlab.results.inspections import store_inspection
from smmlab.security.attest import attest_host


class ActionModule(LabAction):
    _supports_check_mode = True
    stores_failures = True

    def step(
        self,
        run: RunFolder,
        attest_enrol: bool,
        server_modes: Names,
        firmware: Firmware,
        just_deployed: Annotated[bool, "Do not compare the lab's build with the sources."] = False,
    ) -> Result:
        firmware.check(self.host.name, self.host.check_board)
        if self._task.check_mode:
            return would("check a fresh quote from its TPM, if it has one")
        manifest = None if firmware.is_stock else firmware.manifest_file(self.lab)
        if manifest and not just_deployed:
            require_manifest_up_to_date(self.host, firmware)
        found = attest_host(self.host, manifest, server_modes, enrolling=attest_enrol)
        store_inspection(self.lab, run, found)
        return {
            "failed": found.outcome == "failed",
            "msg": found.reason if found.outcome == "failed" else found.outcome,
            "answer": {"attestation": found.model_dump(mode="json")},
        }
