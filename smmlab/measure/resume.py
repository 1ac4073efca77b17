"""What a run has left to do, and whether a host is still the one that began it."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from smmlab.core.errors import UsageError
from smmlab.results.records import CellKey, Run, Sample, Setup, cell_key
from smmlab.results.store import RunFolder

Slot = tuple[int, CellKey]  # a repetition and a cell
# Beyond the build: the report would pool these, and should not.
_METHOD = (
    "server_configuration",
    "server_workers",
    "memory_mib",
    "h2load",
    "tool_packages",
    "tool_sha256",
    "own_roles",
)


def taken_by(folder: RunFolder, run: Run, host: str) -> dict[Slot, Sample]:
    """The last attempt at each sample that the host has, in the order taken."""
    if not any(setup.host == host for setup in run.setups.values()):
        return {}
    return {_slot(sample): sample for sample in folder.read_samples(host)}


def samples_left(folder: RunFolder) -> dict[str, int]:
    """For each host that has not finished. A pilot that has not decided may yet ask for more.

    A host that still has a variant on it has not finished either.
    """
    run = folder.read_run()
    taken: dict[str, set[Slot]] = defaultdict(set)
    for sample in folder.read_samples():
        taken[sample.host].add(_slot(sample))
    left = {host: _left(run, host, len(taken[host])) for host in run.hosts}
    return {host: count for host, count in left.items() if count is not None}


def is_finished(folder: RunFolder, host: str) -> bool:
    run = folder.read_run()
    return host not in run.hosts or _left(run, host, len(taken_by(folder, run, host))) is None


def seconds_spent(samples: Sequence[Sample]) -> float:
    """Estimates it, leaving out the pauses for which the run was interrupted."""
    gaps = [(later.time - one.time).total_seconds() for one, later in pairwise(samples)]
    if not gaps:
        return 0
    # A cell that cannot run takes no time, so the usual gap is sought among the others.
    real = [gap for gap, one in zip(gaps, samples, strict=False) if one.status != "unavailable"]
    longest = 10 * max(0, statistics.median(real or gaps))
    return sum(min(max(0, gap), longest) for gap in gaps) * len(samples) / len(gaps)


def require_unchanged(run: Run, before: Setup, now: Setup) -> None:
    old, new = _identity(before), _identity(now)
    if before.provenance.get("kernel_arguments") != now.provenance.get("kernel_arguments"):
        del old["cpu_count"]  # which those can change
    if changes := [f"{n} was {old[n]} and is now {new[n]}" for n in old if old[n] != new[n]]:
        raise UsageError(
            f"run {run.id} cannot go on with {now.host}, as its samples would not be alike: "
            f"{'; '.join(changes)}. Put that back, or start anew with `smmlab run --like {run.id}`"
        )


def _identity(setup: Setup) -> dict[str, object]:
    method: Mapping[str, object] = {n: setup.provenance.get(n) for n in (*_METHOD, "cpu_count")}
    return {**setup.build, "the load host": setup.load_host, **method}


def _left(run: Run, host: str, taken: int) -> int | None:
    left = max(0, len(run.plan.cells) * run.repetitions_on(host) - taken)
    undecided = run.plan.precision is not None and host not in run.pilots
    return left if left or undecided or host in run.on_variant else None


def _slot(sample: Sample) -> Slot:
    return sample.repetition, cell_key(sample.factors)
