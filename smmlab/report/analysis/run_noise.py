"""How far a cell's median moves between runs when nothing that the lab records has changed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from smmlab.core.places import Lab
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.summaries import Summary, summary_of
from smmlab.results.records import Cell, CellKey, Plan, Run, cell_key
from smmlab.results.store import RunFolder

_MOST_RUNS = 30
Medians = Mapping[CellKey, float]  # one run's, as logarithms, by `whole_key`
Repeats = Sequence[Sequence[Medians]]  # in groups of runs that were made alike


class Noise(NamedTuple):
    """Of a logarithm. With no degrees of freedom, nothing is known."""

    variance: float = 0
    freedom: float = 0


def pooled_noise(groups: Iterable[Sequence[float]]) -> Noise:
    """About each group's own mean."""
    squares, freedom = 0.0, 0
    for group in filter(None, groups):
        mean = fmean(group)
        squares += sum((value - mean) ** 2 for value in group)
        freedom += len(group) - 1
    return Noise(squares / freedom, freedom) if freedom else Noise()


def noise_of_difference(a: Noise, b: Noise, *, same_runs: bool) -> Noise:
    """The degrees of freedom are Welch's, unless both come from the same runs."""
    if not a.freedom or not b.freedom:
        return Noise()
    variance = a.variance + b.variance
    if same_runs or not variance:
        return Noise(variance, min(a.freedom, b.freedom))
    return Noise(variance, 1 / sum((n.variance / variance) ** 2 / n.freedom for n in (a, b)))


def seen_noise(repeats: Repeats, cell: CellKey, over: CellKey | None = None) -> Noise:
    """Of a cell, or of its ratio to another."""
    if over is None:
        return pooled_noise([run[cell] for run in runs if cell in run] for runs in repeats)
    return pooled_noise(
        [run[cell] - run[over] for run in runs if cell in run and over in run] for runs in repeats
    )


def whole_key(plan: Plan, cell: Cell) -> CellKey:
    return cell_key({name: level for name, level in plan.whole(cell).items() if level != ""})


def read_repeats(
    lab: Lab, runs: Sequence[tuple[RunFolder, Run]], study: Study, other: Study
) -> Repeats:
    """The runs of its experiment on its host that are nearest to it in time."""
    related = [(folder, run) for folder, run in runs if _is_related(run, study)]
    related.sort(key=lambda each: abs(each[1].started - study.run.started))
    # What changed between the two is the question, so it must not be counted as noise.
    ends = (study, other) if study.host == other.host else ()
    times = sorted((each.run.started, each.run.id) for each in ends)
    groups: dict[object, list[Medians]] = defaultdict(list)
    for folder, run in related[:_MOST_RUNS]:
        summary = summary_of(lab, folder)
        if setup := summary.stored.setups.get(summary.hosts[study.host].setup or ""):
            time = run.started, run.id
            period = (time > times[0], time >= times[1]) if times else None
            method = run.plan.model_dump_json(include={"quick", "settings", "own_tool"})
            method += repr({name: each.recipe for name, each in run.variants.items()})
            groups[period, setup.model_dump_json(), method].append(_medians(summary, study.host))
    return list(groups.values())


def _is_related(run: Run, study: Study) -> bool:
    plan, own = run.plan, study.plan
    return (
        study.host in run.hosts
        and (plan.experiment, plan.main_metric) == (own.experiment, own.main_metric)
        and plan.metrics[plan.main_metric].unit == study.metric.unit
    )


def _medians(summary: Summary, host: str) -> Medians:
    """Without the cells that were cut short, which are noisier."""
    plan, planned = summary.run.plan, summary.stored.repetitions_on(host)
    return {
        whole_key(plan, cell): math.log(figure[0])
        for cell, figure in zip(plan.cells, summary.hosts[host].values, strict=True)
        if figure and figure[0] > 0 and 2 * figure[1] >= planned
    }
