"""h2load against the lab's servers, with each sample checked against their counters."""

from dataclasses import replace

from smmlab.measure.tool import Tool, count_metrics
from smmlab.measure.tools.h2load import factors
from smmlab.measure.tools.h2load.counted import CountedLoad, CountSettings
from smmlab.measure.tools.h2load.instrument import METRICS, Load, LoadSettings

_OVERHEAD_SECONDS = 0.4
_COUNTED_REQUEST_SECONDS = 0.02
_INSIDE = "h2load's own instructions would be counted, so counts need `load: outside`"

_TIMED = Tool(
    own_factors=factors.FACTORS,
    metrics=METRICS,
    settings=LoadSettings,
    attach=lambda testbed, given: Load(testbed, LoadSettings.model_validate(given)),
    sample_seconds=lambda given: (
        LoadSettings.model_validate(given).sample_seconds + _OVERHEAD_SECONDS
    ),
    required=["mode"],
    defaults=factors.defaults,
    contradiction=lambda cell: factors.Traffic.of(cell).contradiction,
    metric_needs=lambda cell, metric: factors.Traffic.of(cell).needs_for(metric),
)
_COUNTED = replace(
    _TIMED,
    metrics=count_metrics("a request"),
    settings=CountSettings,
    attach=lambda testbed, given: CountedLoad(testbed, CountSettings.model_validate(given)),
    sample_seconds=lambda given: (
        CountSettings.model_validate(given).requests * _COUNTED_REQUEST_SECONDS + _OVERHEAD_SECONDS
    ),
    contradiction=lambda cell: (
        _INSIDE if cell.get("load") == "inside" else _TIMED.contradiction(cell)
    ),
)
TOOL = replace(_TIMED, counted=_COUNTED)
