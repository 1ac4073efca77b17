"""An experiment's plan, turned into one that compares variants."""

from collections.abc import Sequence

from smmlab.core.errors import UsageError, unknown
from smmlab.experiment.planner import USUAL_REPETITIONS
from smmlab.experiment.repetitions import with_repetitions
from smmlab.results.records import VARIANT, Baseline, Cell, Factor, Plan


def with_variants(plan: Plan, names: Sequence[str], suffix: str) -> Plan:
    """The first is the baseline. With the suffix, it is kept apart from the experiment itself."""
    if plan.variants:
        raise UsageError(
            f"{plan.experiment} has the factor {VARIANT} already. `smmlab run` takes it as it is"
        )
    changes = {
        "experiment": f"{plan.experiment}-{suffix}",
        "factors": [*plan.factors, Factor(name=VARIANT, levels=list(names))],
        "cells": [{**cell, VARIANT: name} for cell in plan.cells for name in names],
        "baseline": Baseline(factor=VARIANT, level=names[0]),
    }
    repetitions = USUAL_REPETITIONS if plan.precision else plan.repetitions
    return with_repetitions(plan.model_copy(update=changes), repetitions)


def with_modes(plan: Plan, modes: Sequence[str]) -> Plan:
    """With none, it keeps them all."""
    if not modes:
        return plan
    known = list(dict.fromkeys(str(plan.whole(cell).get("mode", "")) for cell in plan.cells))
    if known == [""]:
        raise UsageError(f"{plan.experiment} has no factor mode")
    if absent := [mode for mode in modes if mode not in known]:
        raise UsageError(f"in {plan.experiment}: {unknown('mode', absent[0], known)}")
    return with_cells(plan, [cell for cell in plan.cells if plan.whole(cell)["mode"] in modes])


def with_cells(plan: Plan, cells: Sequence[Cell]) -> Plan:
    """It may lose its baseline, so it is only for `with_variants`."""
    factors = []
    for factor in plan.factors:
        used = {cell[factor.name] for cell in cells}
        levels = [level for level in factor.levels if level in used]
        factors.append(factor.model_copy(update={"levels": levels}))
    return plan.model_copy(update={"factors": factors, "cells": list(map(dict, cells))})
