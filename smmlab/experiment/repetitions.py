"""A plan with another number of repetitions than its file or earlier run gave it."""

from smmlab.core.errors import UsageError
from smmlab.measure.pilot import MAX_SAMPLES
from smmlab.results.records import Plan


def with_repetitions(plan: Plan, repetitions: int) -> Plan:
    """With 0 the plan stays as it is. Any other number replaces a pilot too."""
    if not repetitions:
        return plan
    most = MAX_SAMPLES // len(plan.cells)
    if not 0 < repetitions <= most:
        raise UsageError(
            f"{plan.experiment} takes from 1 to {most:,} repetitions, "
            f"since a host's limit is {MAX_SAMPLES:,} samples"
        )
    return plan.model_copy(update={"repetitions": repetitions, "precision": None})
