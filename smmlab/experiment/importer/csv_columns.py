"""Which of a table's further columns are factors, and which only describe a run."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Set
from datetime import date

from smmlab.experiment.exchange.infer_plan import known_plan, tool_factors
from smmlab.experiment.exchange.run_builder import Draft
from smmlab.experiment.exchange.staging import Staging

_REMARKS = re.compile(r"(?:remark|note|comment)s?", re.IGNORECASE)


def remark_columns(drafts: Collection[Draft]) -> set[str]:
    """A remark on a row, or its own temperature or job number, does not make it another cell."""
    varied = {name for draft in drafts for name in draft.varied()}
    remarks = set(filter(_REMARKS.fullmatch, varied))
    ever_new = {name for name in varied - tool_factors() if _is_ever_new(name, drafts)}
    if ever_new and all(_is_told_apart(draft, remarks | ever_new) for draft in drafts):
        return remarks | ever_new
    return remarks


def _is_ever_new(column: str, drafts: Collection[Draft]) -> bool:
    """A factor's levels come again in other runs."""
    by_run = [{dict(cell).get(column) for cell in draft.cells()} - {None} for draft in drafts]
    return len(set().union(*by_run)) > 2 * max(map(len, by_run))


def _is_told_apart(draft: Draft, without: Set[str]) -> bool:
    """Whether its values differ in their repetition or cell even without those columns."""
    places = [
        (each.host, each.repetition, metric, *(p for p in each.levels if p[0] not in without))
        for each in draft.readings
        if each.valid
        for metric in each.metrics
    ]
    return len(set(places)) == len(places)


def factor_columns(staging: Staging, drafts: Collection[Draft]) -> set[str]:
    """Any other column, such as a commit, must not split a history into series of one run."""
    experiments = {draft.experiment for draft in drafts}
    plans = [
        *filter(None, (known_plan(staging.lab, name) for name in experiments)),
        *(held.run.plan for held in staging.parcels if held.run and held.experiment in experiments),
    ]
    return {
        *tool_factors(),
        *(factor.name for plan in plans for factor in plan.factors),
        *(name for plan in plans if plan.own_tool for name in plan.fixed),
        *(name for draft in drafts for name in draft.varied()),
        *_side_by_side(drafts),
    }


def _side_by_side(drafts: Collection[Draft]) -> Iterator[str]:
    """Columns whose values get a run each, day after day, as a loop over `threads` writes them."""
    daily: dict[tuple[str, str, str, date], set[str]] = defaultdict(set)
    for draft in drafts:
        for host, first in {each.host: each for each in reversed(draft.readings)}.items():
            for name, level in first.levels:
                daily[name, draft.experiment, host, first.time.date()].add(level)
    days = Counter((*key[:3], frozenset(seen)) for key, seen in daily.items() if len(seen) > 1)
    return (name for (name, *_), count in days.items() if count > 1)
