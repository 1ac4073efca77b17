"""Wakes a host that has the sleep guard, and unlocks its key with the password."""

from smmlab.ansible.action import Result, would
from smmlab.ansible.sleep_action import SleepAction
from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard.passwords import read_password
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import unlock_key


class ActionModule(SleepAction):
    def step(self, sleep_guard: bool, sleep_password_file: str) -> Result:
        if not self.has_guard(wanted=sleep_guard):
            return {}
        host, answer = self.host, {"answer": {"guarded": self.host.name}}
        password = read_password(self.password_path(sleep_password_file))
        if self._task.check_mode:
            return {**would("be woken and unlocked, if it needs to be"), **answer}
        if was_asleep := host.is_asleep():
            host.wake()
        was_locked = unlock_key(host, Relay(host.shell), password)
        if was_asleep and not was_locked:
            raise LabError(f"{host.name} is awake, but its key was not locked while it slept")
        said = "awake, and its key is unlocked" if was_locked else "awake, and was not locked"
        return {"changed": was_locked, "msg": said, **answer}
