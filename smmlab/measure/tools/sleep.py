"""What the sleep guard adds to suspending and to waking."""

import json
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, JsonValue

from smmlab.measure.levels import one_of
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, Tool
from smmlab.results.records import Cell, Metric

_STEPS = ("suspend", "wake")
METRICS = {
    "added_time": Metric(label="Time that the guard adds", unit="s", better="lower", main=True),
    "whole_time": Metric(label="Time for the whole step", unit="s", better="lower"),
    "smm_time": Metric(label="Time in SMM", unit="s", better="lower"),
    "tpm_time": Metric(label="Time in the TPM", unit="s", better="lower"),
}


class _Settings(BaseModel):
    pass


class _SleepTimer:
    def __init__(self, testbed: Testbed) -> None:
        self._controls = testbed.controls

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        return {}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        """A sample is one sleep."""

    def warm_up(self, cell: Cell) -> None:
        """A user's sleep is not warmed up either."""

    def measure(self, cell: Cell) -> Measurement:
        steps = self._controls.time_sleep()
        return Measurement([], steps[str(cell["step"])], {}, json.dumps(steps, indent=2))


def _metric_needs(cell: Cell, metric: str) -> str | None:
    return "step: wake" if metric == "tpm_time" and cell["step"] != "wake" else None


TOOL = Tool(
    own_factors={"step": one_of("step", "which half of a sleep is timed", _STEPS)},
    metrics=METRICS,
    settings=_Settings,
    attach=lambda testbed, _: _SleepTimer(testbed),
    sample_seconds=lambda _: 5,
    required=["step"],
    metric_needs=_metric_needs,
    mode_of=lambda _: "smm",
)
