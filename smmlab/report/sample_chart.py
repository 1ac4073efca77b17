"""A host's samples in the order in which they were taken, for watching a run."""

from collections.abc import Sequence

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.figures.palette import mode_of, style_of
from smmlab.report.plot import Axis, Origin, Plot, Scale, Series
from smmlab.results.labels import level_label
from smmlab.results.machine_kind import with_kind
from smmlab.results.outgoing import outgoing_plan
from smmlab.results.outgoing.levels import outgoing_cell
from smmlab.results.records import Run, Sample

_MOST_DRAWN, _MOST_LARGE = 600, 150
_TICKS = 6


def sample_plot(run: Run, samples: Sequence[Sample], host: str) -> Plot | None:
    """`samples` are all of the run's. The axis has room for those that are still to come."""
    plan = outgoing_plan(run.plan)
    metric, compared = plan.metrics[plan.main_metric], plan.factor(plan.baseline.factor)
    own = [(number, each) for number, each in enumerate(samples, 1) if each.host == host]
    skipped = max(0, len(own) - _MOST_DRAWN)
    drawn = [
        (place, value, Origin(run.id, host, outgoing_cell(run.plan, each.factors), number))
        for place, (number, each) in enumerate(own[skipped:], skipped + 1)
        if each.status == "valid" and (value := each.metrics.get(plan.main_metric)) is not None
    ]
    if not drawn:
        return None
    series = []
    for level in compared.levels:
        found = [each for each in drawn if each[2].cell[compared.name] == level]
        series.append(
            Series(
                level_label(compared.name, level),
                style_of(level, compared.levels),
                [Estimate(value, value, value, 1) for _, value, _ in found],
                mode=mode_of(compared.name, level),
                places=[place for place, _, _ in found],
                joined=False,
                origins=[origin for _, _, origin in found],
            )
        )
    planned = len(plan.cells) * run.repetitions_on(host)
    first, last = skipped + 1, max(len(own), min(planned, skipped + _MOST_DRAWN))
    ticks = sorted({round(first + (last - first) * n / (_TICKS - 1)) for n in range(_TICKS)})
    label = with_kind(host, run.setups[own[-1][1].setup].kind)
    return Plot(
        f"samples {plan.experiment} {host}",
        f"{plan.experiment} on {label}",
        f"From run {run.id}.",
        Axis("Sample, in the order taken", list(map(str, ticks)), ticks, continuous=True),
        Scale.fitting(metric.label, metric.unit, [value for _, value, _ in drawn]),
        [each for each in series if each.points],
        host=host,
        dense=len(drawn) > _MOST_LARGE,
        meaning="Each point is one valid sample.",
        notes=[f"The first {skipped:,} samples are not drawn."] if skipped else [],
    )
