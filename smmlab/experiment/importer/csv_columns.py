"""Which of a table's further columns are factors, and which only describe a run."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Set
from datetime import date

from smmlab.experiment.importer.infer_plan import known_plan, tool_factors
from smmlab.experiment.importer.run_builder import RunBuilder
from smmlab.experiment.importer.staging import Staging

_REMARKS = re.compile(r"(?:remark|note|comment)s?", re.IGNORECASE)


def remark_columns(builders: Collection[RunBuilder]) -> set[str]:
    """A remark on a row, or its own temperature or job number, does not make it another cell."""
    varied = {name for builder in builders for name in builder.varied()}
    remarks = set(filter(_REMARKS.fullmatch, varied))
    ever_new = {name for name in varied - tool_factors() if _is_ever_new(name, builders)}
    if ever_new and all(_is_told_apart(builder, remarks | ever_new) for builder in builders):
        return remarks | ever_new
    return remarks


def _is_ever_new(column: str, builders: Collection[RunBuilder]) -> bool:
    """A factor's levels come again in other runs."""
    by_run = [{dict(cell).get(column) for cell in builder.cells()} - {None} for builder in builders]
    return len(set().union(*by_run)) > 2 * max(map(len, by_run))


def _is_told_apart(builder: RunBuilder, without: Set[str]) -> bool:
    """Whether its values differ in their repetition or cell even without those columns."""
    places = [
        (each.host, each.repetition, metric, *(p for p in each.levels if p[0] not in without))
        for each in builder.readings
        if each.valid
        for metric in each.metrics
    ]
    return len(set(places)) == len(places)


def factor_columns(staging: Staging, builders: Collection[RunBuilder]) -> set[str]:
    """Any other column, such as a commit, must not split a history into series of one run."""
    experiments = {builder.experiment for builder in builders}
    plans = [
        *filter(None, (known_plan(staging.lab, name) for name in experiments)),
        *(held.run.plan for held in staging.runs if held.run and held.experiment in experiments),
    ]
    return {
        *tool_factors(),
        *(factor.name for plan in plans for factor in plan.factors),
        *(name for plan in plans if plan.own_tool for name in plan.fixed),
        *(name for builder in builders for name in builder.varied()),
        *_side_by_side(builders),
    }


def _side_by_side(builders: Collection[RunBuilder]) -> Iterator[str]:
    """Columns whose values get a run each, day after day, as a loop over `threads` writes them."""
    daily: dict[tuple[str, str, str, date], set[str]] = defaultdict(set)
    for builder in builders:
        for host, first in {each.host: each for each in reversed(builder.readings)}.items():
            for name, level in first.levels:
                daily[name, builder.experiment, host, first.time.date()].add(level)
    days = Counter((*key[:3], frozenset(seen)) for key, seen in daily.items() if len(seen) > 1)
    return (name for (name, *_), count in days.items() if count > 1)
