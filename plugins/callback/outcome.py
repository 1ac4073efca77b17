"""Writes the full log, and the outcome that the command line reads."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase

from smmlab.ansible.playbook import LOG_VARIABLE, OUTCOME_VARIABLE, Failure, Outcome

DOCUMENTATION = """
name: outcome
type: aggregate
short_description: Writes a command's log, and the outcome that the command line reads
description:
  - The command line enables it, and names its two files. It has no use in a plain playbook.
author: The smmlab authors
"""

# These, and a loop's item, repeat a task's variables and a file's text, which may be secrets.
_NOT_LOGGED = ("invocation", "ansible_facts", "diff", "_ansible_item_label")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "smmlab.lab.outcome"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self._outcome = Outcome()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._outcome.step = str(task.name or task.action)
        self._record(f"step: {task.get_name()}")

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, is_conditional=False)

    def v2_runner_on_ok(self, result: Any) -> None:
        if result.is_changed():
            self._outcome.changed += 1
        self._finished(result, "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        bad_variable = result.task.action.endswith("validate_argument_spec")
        failure = Failure(
            host=result.host.get_name(),
            step="Check the inventory's variables" if bad_variable else self._outcome.step,
            message=_cause(result.result),
            exit_status=result.result.get("exit_status", 2 if bad_variable else 1),
        )
        if not ignore_errors:
            self._outcome.failures.append(failure)
        self._finished(result, "failed")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result, ignore_errors=result.task.ignore_unreachable is True)

    def _finished(self, result: Any, verdict: str) -> None:
        host = result.host.get_name()
        if host not in self._outcome.hosts:
            self._outcome.hosts.append(host)
        if str(result.task.resolved_action).startswith("smmlab.lab."):
            for name, value in result.result.get("answer", {}).items():
                self._outcome.answers.setdefault(name, []).append(value)
        details = _for_the_log(result.result)
        if result.exception:
            details["traceback"] = result.exception.event.formatted_traceback
        self._record(f"{host}: {verdict}: {json.dumps(details, default=str)}")

    def _record(self, line: str) -> None:
        # A full disk must not keep the command line from learning why a step failed.
        with suppress(OSError), Path(os.environ[LOG_VARIABLE]).open("a") as log:
            print(f"{datetime.now(UTC):%H:%M:%S} {line}", file=log)
        record = Path(os.environ[OUTCOME_VARIABLE])
        with suppress(OSError):
            record.with_suffix(".new").write_text(self._outcome.model_dump_json())
            record.with_suffix(".new").replace(record)


def _cause(result: Mapping[str, Any]) -> str:
    """A loop has it in its items, and a command in its error output."""
    failed = [item for item in _items(result) if item.get("failed") or item.get("unreachable")]
    if failed:
        return "\n".join(dict.fromkeys(map(_cause, failed)))
    said = (result.get(key) for key in ("msg", "stderr", "censored"))
    return "\n".join(str(each) for each in said if each)


def _for_the_log(result: Mapping[str, Any]) -> dict[str, object]:
    left_out = (*_NOT_LOGGED, result.get("ansible_loop_var"))
    kept = {key: value for key, value in result.items() if key not in left_out}
    if items := _items(result):
        kept["results"] = list(map(_for_the_log, items))
    return kept


def _items(result: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    results = result.get("results")
    return [it for it in results if isinstance(it, Mapping)] if isinstance(results, list) else []
