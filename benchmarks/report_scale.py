"""The time and memory of `smmlab report` on 100,000 values and on a million, interleaved.

Exits 1 if the larger takes over 12 times as long, or 2 GiB. See docs/speed.md.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.measure.new_run import start_run
from smmlab.results.records import Sample, Setup
from smmlab.results.store import run_folder

SMALL, LARGE = 100_000, 1_000_000
MOST_TIMES, MOST_BYTES = 12, 2 << 30
HOSTS = ("one", "two")


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def make_lab(path: Path, values: int) -> Lab:
    """The worst case: each value is a sample of its own, and the report uses every one."""
    lab, chance = Lab(path), random.Random(1)
    plan = load_experiment("handshake", lab).plans(quick=True)[0]
    repetitions = -(-values // (len(HOSTS) * len(plan.cells)))
    plan = plan.model_copy(update={"repetitions": repetitions})
    folder = run_folder(lab, start_run(lab, plan, HOSTS))
    with (folder.path / "samples.jsonl").open("w") as stream:
        for host in HOSTS:
            setup = Setup(
                host=host, load_host=host, platform="made up", emulated=True, provenance={}
            )
            name = folder.add_setup(setup)
            for repetition in range(1, repetitions + 1):
                for cell in plan.cells:
                    sample = Sample(
                        time=datetime.now(UTC),
                        host=host,
                        setup=name,
                        repetition=repetition,
                        factors=cell,
                        status="valid",
                        metrics={plan.main_metric: chance.lognormvariate(5, 0.1)},
                    )
                    print(sample.model_dump_json(exclude_none=True), file=stream)
    return lab


def cost_of_report(lab: Lab, *, afresh: bool) -> Cost:
    if afresh:
        shutil.rmtree(lab.results / "report", ignore_errors=True)
    command = [sys.executable, "-m", "smmlab", "-C", str(lab.root), "report"]
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("the report failed")
    return Cost(time.perf_counter() - began, usage.ru_maxrss << 10)


def meets_targets(title: str, pairs: Sequence[Sequence[Cost]]) -> bool:
    ratios = [large.seconds / small.seconds for small, large in pairs]
    small, large = (
        statistics.median(cost.seconds for cost in side) for side in zip(*pairs, strict=True)
    )
    peak = max(large.peak_bytes for _, large in pairs)
    print(
        f"{title}: {small:.1f} s and {large:.1f} s, {statistics.median(ratios):.1f} times "
        f"(range of {len(ratios)}: {min(ratios):.1f} to {max(ratios):.1f}), peak {peak >> 20} MiB"
    )
    return statistics.median(ratios) <= MOST_TIMES and peak < MOST_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=3)
    repetitions = parser.parse_args().repetitions
    with tempfile.TemporaryDirectory() as scratch:
        labs = [make_lab(Path(scratch) / str(values), values) for values in (SMALL, LARGE)]
        met = [
            meets_targets(
                title,
                [[cost_of_report(lab, afresh=afresh) for lab in labs] for _ in range(repetitions)],
            )
            for title, afresh in (("drawing every chart", True), ("with the charts kept", False))
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
