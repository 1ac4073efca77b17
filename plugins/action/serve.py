"""Issues the certificates that a host needs, and starts its servers."""

from smmlab.ansible.action import LabAction, Result
from smmlab.provision.deploy.services import serve


class ActionModule(LabAction):
    def step(self) -> Result:
        started = [unit.removesuffix(".service") for unit in serve(self.host)]
        return {"changed": bool(started), "msg": f"started {', '.join(started)}" if started else ""}
