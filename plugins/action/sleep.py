"""Suspends a host that has the sleep guard, or sets its passwords."""

from smmlab.ansible.action import Result, would
from smmlab.ansible.sleep_action import SleepAction
from smmlab.provision.sleep_guard.enrol import EXPERIMENT_PASSWORD, enrol, enrollable_key
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.passwords import Guesses, read_password, read_passwords
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import (
    is_left_by_experiment,
    require_way_back,
    unlock_key,
)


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
        host, path = self.host, self.password_path(password_file)
        host.require_awake()
        password = read_password(path)
        deletions = read_passwords(self.password_path(deletion_file)) if deletion_file else []
        relay = Relay(host.shell)
        is_left = is_left_by_experiment(host, ask_guard(relay, Action.STATUS))
        if self._task.check_mode:
            if not is_left:
                enrollable_key(host, password, deletions)
            return would("get its passwords")
        if is_left:
            unlock_key(host, relay, EXPERIMENT_PASSWORD)
        enrol(host, password, deletions, guesses, password_source=path.stat().st_mtime_ns)
        return {"changed": True, "msg": f"enrolled until its next boot; guesses allowed: {guesses}"}

    def _suspend(self) -> Result:
        if self.host.is_asleep():
            return {"msg": "already asleep"}
        relay = Relay(self.host.shell)
        require_way_back(self.host, relay)
        if self._task.check_mode:
            return would("be suspended")
        ask_guard(relay, Action.LOCK)  # the firmware's hook would too, but can report no failure
        self.host.suspend()
        return {"changed": True, "msg": "asleep"}
