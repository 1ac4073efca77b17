"""What SMIs cost the rest of a host, by the method of Delgado and Karavanic (2013)."""

from dataclasses import replace

from smmlab.measure.tool import Tool
from smmlab.measure.tools.interference.instrument import Interference, Settings
from smmlab.measure.tools.interference.metrics import METRICS
from smmlab.measure.tools.interference.sources import SOURCE
from smmlab.measure.tools.interference.workloads import WORKLOAD, WORKLOADS
from smmlab.results.records import Cell


def _metric_needs(cell: Cell, metric: str) -> str | None:
    givers = [name for name, workload in WORKLOADS.items() if metric in workload.gives]
    if not givers or cell["workload"] in givers:
        return None
    return f"the workload {' or '.join(givers)}"


TOOL = Tool(
    own_factors={
        "source": SOURCE,
        "workload": replace(WORKLOAD, note=lambda level: WORKLOADS[str(level)].summary),
    },
    metrics=METRICS,
    settings=Settings,
    attach=lambda testbed, given: Interference(testbed, Settings.model_validate(given)),
    sample_seconds=lambda given: Settings.model_validate(given).sample_seconds + 1,
    required=["source", "workload"],
    metric_needs=_metric_needs,
    mode_of=lambda _: "smm",
)
