"""Choosing a host's repetitions from its first ones."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence

from smmlab.results.records import CellKey, Pilot, Plan, Precision, Sample, cell_key

MAX_SAMPLES = 100_000
PILOT_REPETITIONS = 6  # the fewest that give a 95% interval
# Student's t for six values, as so few give only a rough spread.
_T_95 = 2.571
# A median of normal values wanders this much more than their mean.
_MEDIAN_PENALTY = math.sqrt(math.pi / 2)


def decide(
    plan: Plan, wanted: Precision, samples: Sequence[Sample], seconds_left: float, pace: float
) -> Pilot:
    """`pace` is the seconds that a repetition takes. The pilot's own repetitions count."""
    done = max(sample.repetition for sample in samples)
    needed = _needed(plan, wanted, samples) if done >= PILOT_REPETITIONS else None
    affordable = done + max(0, math.floor(seconds_left / max(pace, 1e-6)))
    chosen = min(needed or done, affordable, MAX_SAMPLES // len(plan.cells))
    return Pilot(repetitions=max(done, chosen), needed=needed)


def _needed(plan: Plan, wanted: Precision, samples: Sequence[Sample]) -> int | None:
    """The repetitions that the noisiest cell needs."""
    values: dict[CellKey, list[float]] = defaultdict(list)
    for sample in samples:
        if sample.status == "valid" and plan.main_metric in sample.metrics:
            values[cell_key(sample.factors)].append(sample.metrics[plan.main_metric])
    spreads = [
        statistics.stdev(cell) / abs(middle)
        for cell in values.values()
        if len(cell) > 1 and (middle := statistics.median(cell))
    ]
    if not spreads:
        return None
    widths = min(_T_95 * _MEDIAN_PENALTY * max(spreads) / wanted.half_width, 1e6)
    return max(PILOT_REPETITIONS, math.ceil(widths**2))
