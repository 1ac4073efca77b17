"""The user's own commands, such as those of a switched socket or a relay."""

import re

from pydantic import Field

from smmlab.core.errors import LabError, UsageError
from smmlab.core.process import run_program
from smmlab.power.drivers import PowerDriver
from smmlab.power.settings import Command, PowerSettings

_DEADLINE_SECONDS = 60
# Not part of a longer name or a path, nor a key as in {"on": false}.
_STATE = re.compile(r"""(?<![\w/-])(on|off)(?![\w/-]|["']?[ \t]*[:=])""")
_DOUBT = re.compile(r"\b(not|cannot|unable|error|failed)\b|n't\b")


class Settings(PowerSettings):
    power_on_command: Command = Field([], description="Turns the host on.")
    power_off_command: Command = Field([], description="Cuts its power.")
    power_status_command: Command = Field([], description="Prints the word on or off.")


class Driver(PowerDriver):
    settings: Settings

    @staticmethod
    def check(name: str, settings: Settings) -> None:
        if not (settings.power_on_command and settings.power_off_command):
            raise UsageError(
                f"power_driver is command, so {name} needs power_on_command and power_off_command"
            )

    def turn_on(self) -> None:
        self._run(self.settings.power_on_command)

    def turn_off(self) -> None:
        self._run(self.settings.power_off_command)

    def is_on(self) -> bool | None:
        if not self.settings.power_status_command:
            return None
        # A word, not an exit status: a command that fails must never read as "off".
        answer = self._run(self.settings.power_status_command).strip().lower()
        states = _STATE.findall(answer)
        if len(states) != 1 or _DOUBT.search(answer):
            raise LabError(
                f"power_status_command must print either on or off, once, but printed "
                f"{answer[:80]!r}. It runs with no shell: for a pipe, use sh -c '...'"
            )
        return bool(states[0] == "on")

    def _run(self, command: list[str]) -> str:
        return run_program(command, cwd=self.host.lab.root, timeout=_DEADLINE_SECONDS)
