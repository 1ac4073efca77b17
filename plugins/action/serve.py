"""Issues the certificates that a host needs, and starts its servers."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.hosts.deployed import Deployment
from smmlab.provision.deploy.record import has_record, record_deployment
from smmlab.provision.deploy.services import plan_restarts, serve


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        record: Annotated[
            Deployment | None, "What has just been installed, from plan_servers."
        ] = None,
    ) -> Result:
        if self._task.check_mode:
            return self._preview(record) if record else {}
        recorded = record is not None and record_deployment(self.host, record)
        started = serve(self.host)
        return {"changed": recorded or bool(started), "msg": _listed("started", started)}

    def _preview(self, record: Deployment) -> Result:
        units = plan_restarts(self.host, record)
        changed = bool(units) or not has_record(self.host, record)
        return {"changed": changed, "msg": _listed("would start", units)}


def _listed(verb: str, units: list[str]) -> str:
    return f"{verb} {', '.join(unit.removesuffix('.service') for unit in units)}" if units else ""
