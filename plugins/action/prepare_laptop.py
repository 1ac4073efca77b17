"""Prepares a laptop's system, rebooting it if its kernel needs an argument."""

from smmlab.ansible.action import LabAction, Result
from smmlab.core.errors import HostLostError
from smmlab.hosts.software import has_systemd, require_systemd
from smmlab.provision.deploy.install import NO_SERVERS, ServerModes
from smmlab.provision.laptop.prepare import prepare, reason_to_skip


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, only_if_ready: bool) -> Result:
        facts, dry_run = self.switch.look(), bool(self._task.check_mode)
        if (only_if_ready or dry_run) and (reason := reason_to_skip(self.switch, facts)):
            return {"msg": f"passed over, as {reason}"}
        if facts is None:
            raise HostLostError(f"{self.host.name} does not answer. `smmlab up` starts it")
        if self.settings(ServerModes).server_modes != NO_SERVERS:
            require_systemd(self.host.name, self.host.shell)
        elif not has_systemd(self.host.shell):
            return {"msg": "left as it is, as it has neither servers nor systemd"}
        steps = prepare(self.switch, facts, dry_run=dry_run)
        summary = f"{'to do' if dry_run else 'done'}: {'; '.join(steps)}" if steps else ""
        return {"changed": bool(steps), "msg": summary}
