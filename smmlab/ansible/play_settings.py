"""The settings of a play or a task under which the lab's steps are not safe."""

from typing import Any

from smmlab.core.errors import UsageError

_IN_STEP = ("linear", "debug")


def check_play_settings(task: Any) -> None:
    strategy = str(task.get_play().strategy)
    if strategy.rpartition(".")[2] not in _IN_STEP:
        raise UsageError(
            f"the strategy {strategy} lets one host run ahead of another, and the lab's steps must "
            "keep their order. Use strategy: linear, or ANSIBLE_STRATEGY=linear"
        )
    if task.timeout:
        raise UsageError(
            f"a task timeout of {task.timeout} s could stop this step while it writes a chip or "
            "takes a sample. Use timeout: 0, or ANSIBLE_TASK_TIMEOUT=0"
        )
