"""What each host costs the controller in `smmlab run`, with 2 hosts and with 20, interleaved.

As root, from a checkout: python -m benchmarks.many_hosts. The hosts are sshds in namespaces, whose
own cost is not counted. Exits 1 if a host costs more among 20 than among 2. See docs/speed.md.
"""

import argparse
import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smmlab.core.places import Lab
from smmlab.results.store import read_runs
from tests.end_to_end.faults.machines import Machine, machines

# The middle one shows whether later hosts cost more than earlier ones: fixed costs hide that.
FEW, SOME, MANY = 2, 11, 20
SAMPLES = 10
EXPERIMENT = f"""\
tool:
  command: sleep 1; echo value $RANDOM
  metrics: {{value: {{pattern: 'value (\\d+)', unit: 1/s, better: higher}}}}
factors: {{way: [old, new]}}
baseline: old
repetitions: {SAMPLES // 2}
"""
_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float
    wall_seconds: float


def smmlab(lab: Lab, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "smmlab", "-C", str(lab.root), *arguments]


def make_lab(folder: Path, hosts: Sequence[Machine]) -> Lab:
    lab = Lab(folder)
    lab.experiments.mkdir(parents=True)
    lab.inventory.write_text("\n".join(["[x200]", *(host.line for host in hosts), ""]))
    (lab.experiments / "trial.yml").write_text(EXPERIMENT)
    return lab


def descendants_mib() -> float:
    """Proportional set size, so that the pages which forked workers share count once."""
    family, kib = [os.getpid()], 0
    for pid in family:
        with suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                family += map(int, children.read_text().split())
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            if pid != os.getpid() and "\nPss:" in rollup:
                kib += int(rollup.partition("\nPss:")[2].split()[0])
    return kib / 1024


def measure(lab: Lab, hosts: int) -> Cost:
    shutil.rmtree(lab.results, ignore_errors=True)
    started, cpu, peak = time.monotonic(), 0.0, 0.0
    command = subprocess.Popen(smmlab(lab, "run", "trial"), stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):  # once the last descendant has gone
        while True:
            pid, status, usage = os.wait4(-1, os.WNOHANG)
            if pid == command.pid:
                command.returncode = os.waitstatus_to_exitcode(status)
            if pid:
                cpu += usage.ru_utime + usage.ru_stime
            else:
                peak = max(peak, descendants_mib())
                time.sleep(0.25)
    valid = sum(s.status == "valid" for run, _ in read_runs(lab) for s in run.read_samples())
    if command.returncode or valid != hosts * SAMPLES:
        sys.exit(f"the run on {hosts} hosts failed, with {valid} valid samples")
    return Cost(cpu, peak, time.monotonic() - started)


def judge(name: str, unit: str, totals: dict[int, list[float]]) -> bool:
    few, some, many = (statistics.median(totals[count]) for count in (FEW, SOME, MANY))
    rounds = [(m / MANY) / (f / FEW) for f, m in zip(totals[FEW], totals[MANY], strict=True)]
    ratio = statistics.median(rounds)
    print(
        f"{name} for each host: {few / FEW:.2f} {unit} of {FEW}, {many / MANY:.2f} {unit} of {MANY}"
        f"; ratio {ratio:.2f} ({min(rounds):.2f} to {max(rounds):.2f})\n"
        f"  one more host: {(some - few) / (SOME - FEW):.2f} {unit} up to {SOME}, "
        f"{(many - some) / (MANY - SOME):.2f} {unit} from there to {MANY}"
    )
    return ratio <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 21), metavar="N")
    rounds = parser.parse_args().rounds
    if os.geteuid() != 0:
        parser.error("its sshds and their namespaces need root")
    names = [f"host{number}" for number in range(MANY)]
    with tempfile.TemporaryDirectory() as scratch, machines(Path(scratch), names) as hosts:
        labs = {n: make_lab(Path(scratch, f"lab{n}"), hosts[:n]) for n in (FEW, SOME, MANY)}
        subprocess.run(smmlab(labs[MANY], "up", "--no-run"), check=True, stdout=subprocess.DEVNULL)
        # From here on, so that the leases' renewer is counted and the hosts are not.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        costs: dict[int, list[Cost]] = {count: [] for count in labs}
        for _ in range(rounds):
            for count, lab in labs.items():
                costs[count].append(cost := measure(lab, count))
                print(
                    f"{count:2} hosts: {cost.cpu_seconds:5.1f} s of CPU, {cost.peak_mib:4.0f} MiB, "
                    f"{cost.wall_seconds:3.0f} s in all",
                    flush=True,
                )
    verdicts = [
        judge("CPU time", "s", {n: [c.cpu_seconds for c in each] for n, each in costs.items()}),
        judge("Memory", "MiB", {n: [c.peak_mib for c in each] for n, each in costs.items()}),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
