"""Writes the full log, and the outcome that the command line reads."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase

from smmlab.ansible.playbook import LOG_VARIABLE, OUTCOME_VARIABLE, Failure, Outcome


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "smmlab.lab.outcome"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self._outcome = Outcome()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._outcome.step = str(task.name)
        self._record(f"step: {task.get_name()}")

    def v2_runner_on_ok(self, result: Any) -> None:
        if result.is_changed():
            self._outcome.changed += 1
        self._finished(result, "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        bad_variable = result.task.action.endswith("validate_argument_spec")
        failure = Failure(
            host=result.host.get_name(),
            step="Check the inventory's variables" if bad_variable else self._outcome.step,
            message=str(result.result.get("msg", "")),
            exit_status=result.result.get("exit_status", 2 if bad_variable else 1),
        )
        if not ignore_errors:
            self._outcome.failures.append(failure)
        self._finished(result, "failed")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result)

    def _finished(self, result: Any, verdict: str) -> None:
        host = result.host.get_name()
        if host not in self._outcome.hosts:
            self._outcome.hosts.append(host)
        for name, value in result.result.get("answer", {}).items():
            self._outcome.answers.setdefault(name, []).append(value)
        details = {key: value for key, value in result.result.items() if key != "invocation"}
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
