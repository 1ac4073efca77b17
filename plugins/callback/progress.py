"""A line for each step that runs, and one for each host that has something to say."""

import json
import multiprocessing
import threading
import time
from collections.abc import Mapping
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: progress
type: stdout
short_description: The command line's short account of a playbook
description:
  - Names each step that runs, with what it changed, its warnings and, under C(--diff), its diffs.
author: The smmlab authors
"""

_WORTH_TIMING = 2
_SURELY_RUNNING_SECONDS = 5
_UNSEEN = (
    "validate_argument_spec",
    "group_by",
    "include_role",
    "include_tasks",
    "include_vars",
    "set_fact",
    "meta",
    "smmlab.lab.refuse_busy",
)
# The arguments that say what a module acts on.
_SUBJECTS = ("dest", "path", "name")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "smmlab.lab.progress"

    def __init__(self) -> None:
        super().__init__()
        self._heading = ""
        self._step = ""
        self._timer: threading.Timer | None = None
        self._started: dict[str, float] = {}
        # A step may print its own progress, which must come under its name.
        self._print = self._display.display
        self._display.display = self._print_under_step

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._forget_step()
        self._heading = play.get_name()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._forget_step()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._forget_step()
        if task.action.endswith(_UNSEEN):
            return
        self._step = task.name or task.action
        if task.when or task.loop:  # it may be skipped, but is not if it takes long
            self._timer = threading.Timer(_SURELY_RUNNING_SECONDS, self._name_step)
            self._timer.daemon = True
            self._timer.start()
        else:
            self._name_step()

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, is_conditional=False)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._started[host.get_name()] = time.monotonic()

    def v2_runner_on_ok(self, result: Any) -> None:
        self._name_step()
        if not result.task.action.endswith(_UNSEEN):
            for part in result.result.get("results", []) if result.task.loop else [result.result]:
                if message := self._message(result.task, part):
                    self._report(result, message, "yellow" if part.get("changed") else None)
                if part.get("changed") and part.get("diff"):
                    self._display.display(self._get_diff(part["diff"]).rstrip())
        self._handle_warnings(result.result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._report(result, "failed, which is ignored" if ignore_errors else "failed", "red")
        self._handle_warnings(result.result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report(result, "unreachable", "red")

    def _message(self, task: Any, part: Mapping[str, Any]) -> str:
        if part.get("skipped"):
            return ""
        if task.action.startswith("smmlab.lab.") and part.get("msg"):
            return str(part["msg"])
        if task.action.endswith("debug"):
            shown = part.get(task.args.get("var", "msg"), "")
            return shown if isinstance(shown, str) else json.dumps(shown, default=str)
        if not part.get("changed"):
            return ""
        verb = "would change" if task.check_mode else "changed"
        return f"{verb} {self._subject(task, part)}".rstrip()

    def _subject(self, task: Any, part: Mapping[str, Any]) -> str:
        label = self._get_item_label(part) if task.loop else None
        found = [*map(part.get, _SUBJECTS), *map(task.args.get, _SUBJECTS)]
        if task.no_log:
            return ""
        # An item that is a mapping may hold a whole file, or a password.
        for each in [label, *found]:
            if isinstance(each, list) and all(isinstance(it, str) for it in each):
                return ", ".join(each)
            if isinstance(each, str | int) and "{{" not in str(each) and each != "/":
                return str(each)
        return ""

    def _report(self, result: Any, message: str, colour: str | None) -> None:
        host = result.host.get_name()
        seconds = time.monotonic() - self._started.pop(host, time.monotonic())
        who = "" if result.task.run_once else f"{host}: "
        took = f" ({seconds:.0f} s)" if seconds >= _WORTH_TIMING else ""
        text = f"      {who}{message}{took}".replace("\n", "\n        ")
        self._display.display(text, color=colour)

    def _print_under_step(self, *arguments: Any, **options: Any) -> None:
        if multiprocessing.parent_process() is None:  # a worker passes its text on to us
            self._name_step()
        self._print(*arguments, **options)

    def _forget_step(self) -> None:
        self._step = ""
        if self._timer:
            self._timer.cancel()

    def _name_step(self) -> None:
        """Held back until now, as a play may have no hosts and a step may be skipped."""
        heading, step, self._step = self._heading, self._step, ""
        if step and heading:
            self._heading = ""
            self._print(heading, color="bright blue")
        if step:
            self._print(f"  - {step}")
