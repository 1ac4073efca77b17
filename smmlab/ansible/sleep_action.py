"""The base of the action plugins `sleep` and `wake`."""

from pathlib import Path

from smmlab.ansible.action import LabAction
from smmlab.core.errors import LabError, UsageError
from smmlab.firmware.rom.image import SLEEP_GUARD
from smmlab.hosts.flashed import has_feature


class SleepAction(LabAction):
    _supports_check_mode = True
    takes_sleeping_host = True

    def has_guard(self, *, wanted: bool) -> bool:
        """By what was flashed, so that a change to the inventory strands no sleeping host."""
        is_flashed = self.host.is_asleep() or has_feature(self.host, SLEEP_GUARD)
        if wanted and not is_flashed:
            raise LabError(f"{self.host.name} has no sleep guard yet. Run `smmlab up`")
        return is_flashed

    def password_path(self, given: str) -> Path:
        if not given:
            raise UsageError("sleep_password_file must name a file that holds the password")
        return self.lab.root / given
