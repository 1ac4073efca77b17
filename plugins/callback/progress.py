"""A line for each step, and one for each host that has something to say."""

import time
from typing import Any

from ansible.plugins.callback import CallbackBase

_WORTH_TIMING = 2
_UNSEEN = (
    "validate_argument_spec",
    "group_by",
    "include_role",
    "include_tasks",
    "set_fact",
    "smmlab.lab.refuse_busy",
)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "smmlab.lab.progress"

    def __init__(self) -> None:
        super().__init__()
        self._heading = ""
        self._started: dict[str, float] = {}

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._heading = play.get_name()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if task.action.endswith(_UNSEEN):
            return
        if self._heading:  # held back until now, as a play may have no hosts
            self._display.display(self._heading, color="bright blue")
            self._heading = ""
        self._display.display(f"  - {task.name}")

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._started[host.get_name()] = time.monotonic()

    def v2_runner_on_ok(self, result: Any) -> None:
        message = result.result.get("msg")
        if message and not result.task.action.endswith("validate_argument_spec"):
            self._report(result, message, "yellow" if result.is_changed() else None)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._report(result, "failed", "red")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report(result, "unreachable", "red")

    def _report(self, result: Any, message: str, colour: str | None) -> None:
        host = result.host.get_name()
        seconds = time.monotonic() - self._started[host]
        who = "" if result.task.run_once else f"{host}: "
        took = f" ({seconds:.0f} s)" if seconds >= _WORTH_TIMING else ""
        text = f"      {who}{message}{took}".replace("\n", "\n        ")
        self._display.display(text, color=colour)
