"""Suspends a host that has the sleep guard, or sets its passwords."""

from smmlab.ansible.action import Result, would
from smmlab.ansible.sleep_action import SleepAction
from smmlab.provision.sleep_guard.enrol import enrol
from smmlab.provision.sleep_guard.passwords import Guesses, read_password, read_passwords
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import require_way_back


class ActionModule(SleepAction):
    def step(
        self,
        sleep_guard: bool,
        sleep_enrol: bool,
        sleep_password_file: str,
        sleep_deletion_password_file: str,
        sleep_guesses: Guesses,
    ) -> Result:
        if not self.has_guard(wanted=sleep_guard):
            return {}
        if sleep_enrol:
            result = self._enrol(sleep_password_file, sleep_deletion_password_file, sleep_guesses)
        else:
            result = self._suspend()
        return {**result, "answer": {"guarded": self.host.name}}

    def _enrol(self, password_file: str, deletion_file: str, guesses: int) -> Result:
        self.host.require_awake()
        password = read_password(self.password_path(password_file))
        deletions = read_passwords(self.password_path(deletion_file)) if deletion_file else []
        if self._task.check_mode:
            return would("get its passwords")
        enrol(self.host, password, deletions, guesses)
        return {"changed": True, "msg": f"enrolled until its next boot; guesses allowed: {guesses}"}

    def _suspend(self) -> Result:
        if self.host.is_asleep():
            return {"msg": "already asleep"}
        require_way_back(self.host, Relay(self.host.shell))
        if self._task.check_mode:
            return would("be suspended")
        self.host.suspend()
        return {"changed": True, "msg": "asleep"}
