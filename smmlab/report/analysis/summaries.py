"""What the history needs of each run, kept so that its samples are parsed only once."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import fmean, median

from pydantic import ConfigDict, TypeAdapter

from smmlab.core.places import Lab
from smmlab.report.analysis.readings import Readings, read_by_host
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.summary_cache import drop_other_cached, read_cached, write_cached
from smmlab.results.damage import collected_damage, report_damage
from smmlab.results.labels import cell_label
from smmlab.results.outgoing import outgoing_run
from smmlab.results.records import Cell, Record, Run
from smmlab.results.store import RunFolder

_FOLDER = "runs"
# A median, its count of repetitions, and their standard deviation.
Figure = tuple[float, int, float]
_FEWEST_TO_TRIM = 5
_TRIMMED_SHARE = 0.72  # of the deviation of six normal values, that is left without the farthest


class HostSummary(Record):
    """`values` and `ratios` are of the main metric, for each of the plan's cells in turn."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    setup: str | None
    valid_count: int
    invalid_count: int  # those that no retry replaced
    finished: bool
    why_empty: str
    silence: tuple[str, str] | None  # why, and which cells unless it is all of them
    values: list[Figure | None]
    ratios: list[Figure | None]


@dataclass(eq=False)
class Summary:
    stored: Run
    hosts: dict[str, HostSummary]

    @cached_property
    def run(self) -> Run:
        """With only what may leave the lab. Few runs of a history are ever shown."""
        return outgoing_run(self.stored)


_HOSTS = TypeAdapter(dict[str, HostSummary])


def summary_of(lab: Lab, folder: RunFolder) -> Summary:
    # Taken before anything is read, so that a run which grows meanwhile is summarised again.
    stamp = folder.stamp()
    run = folder.read_run()
    name = f"{_FOLDER}/{folder.path.name}"
    if content := read_cached(lab, name, stamp):
        return Summary(run, _HOSTS.validate_json(content))
    with collected_damage() as damage:
        readings = read_by_host(folder, run)
    report_damage(*damage)
    hosts = {host: _summarised(run, host, readings[host]) for host in run.hosts}
    # A damaged run is read each time, so that it is named each time.
    if not damage:
        write_cached(lab, name, _HOSTS.dump_json(hosts), stamp)
    return Summary(run, hosts)


def drop_other_summaries(lab: Lab, run_ids: Collection[str]) -> None:
    drop_other_cached(lab, _FOLDER, run_ids)


def _summarised(run: Run, host: str, readings: Readings) -> HostSummary:
    study = Study(run, host, readings, judged_among=1)  # no interval is kept
    cells = study.plan.cells
    setups = (name for name, setup in run.setups.items() if setup is readings.setup)
    return HostSummary(
        setup=next(setups, None),
        valid_count=study.valid_count,
        invalid_count=sum(losses["invalid"] for losses in study.losses.values()),
        finished=study.finished,
        why_empty=study.why_empty,
        silence=_silence(study),
        values=[_figure(study, study.value(cell), study.values(cell).values()) for cell in cells],
        ratios=[_ratio_figure(study, cell) for cell in cells],
    )


def _ratio_figure(study: Study, cell: Cell) -> Figure | None:
    baseline = study.plan.baseline
    if cell[baseline.factor] == baseline.level or not (ratio := study.ratio(cell)):
        return None
    above, below = study.values(cell), study.values({**cell, baseline.factor: baseline.level})
    return _figure(study, ratio, [above[n] / below[n] for n in above if n in below])


def _figure(study: Study, estimate: Estimate | None, values: Collection[float]) -> Figure | None:
    if estimate is None:
        return None
    deviation = count_deviation(values) if study.plan.counted else _deviation(values)
    return estimate.median, estimate.count, deviation


def count_deviation(values: Collection[float]) -> float:
    """Another program in the guest can add to one repetition, which must not hide a step."""
    if len(values) < _FEWEST_TO_TRIM:
        return _deviation(values)
    middle = median(values)
    nearest = sorted(values, key=lambda value: abs(value - middle))[:-1]
    return _deviation(nearest) / _TRIMMED_SHARE


def _deviation(values: Collection[float]) -> float:
    if len(values) < 2:
        return 0
    mean = fmean(values)
    # statistics.stdev is exact, and would take longer than reading the run.
    squares = sum((value - mean) * (value - mean) for value in values)
    return sqrt(squares / (len(values) - 1))


def _silence(study: Study) -> tuple[str, str] | None:
    losses = {loss for loss, _ in study.readings.lost.values()}
    if not study.valid_count:
        expected = study.finished and losses == {"not available"}
        return None if expected else (study.why_empty, "")
    failed = [
        key for key, n in study.losses.items() if n["invalid"] and not study.readings.valid[key]
    ]
    if not failed:
        return None
    why = next(why for (key, _), (_, why) in study.readings.lost.items() if key == failed[0])
    more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
    return why, cell_label(study.cells[failed[0]]) + more
