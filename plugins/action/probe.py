"""Compares a host's real files, users and units with those wanted, without running a module."""

from smmlab.ansible.action import LabAction, Result
from smmlab.hosts.probe import WantedFile, find_drift


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        files: list[WantedFile],
        users: tuple[str, ...] = (),
        enabled_units: tuple[str, ...] = (),
        disabled_units: tuple[str, ...] = (),
    ) -> Result:
        drift = find_drift(self.host.shell, files, users, enabled_units, disabled_units)
        return {
            # Some of the modules that mend these cannot run under --check.
            "changed": bool(self._task.check_mode and drift.sentences),
            "msg": "\n".join(drift.sentences),
            **drift.model_dump(exclude={"sentences"}),
        }
