"""What a year of history costs `run`, `runs`, `check`, `report`, `export` and `smmlab.load()`.

As root, from a checkout: python -m benchmarks.history_scale --baseline CHECKOUT
The short run's host is an sshd in namespaces. Exits 1 if a target is missed. See docs/speed.md.
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.results.nights import Night, store_night
from smmlab.results.records import BUILD_COLUMNS, Plan, Run, Setup
from smmlab.results.store import RunFolder, folder_name
from tests.end_to_end.faults.machines import machines

HOSTS, REPETITIONS, FEW_NIGHTS = ("one", "two"), 13, 4
FIRST = datetime(2025, 1, 1, 2, 30, tzinfo=UTC)
PROVENANCE = {f"fact {number}": "x" * 60 for number in range(38)}
PROVENANCE |= {"firmware": "smmlab-0123456789abcdef", "kernel": "6.1.0-40-amd64"}
EVIDENCE = {
    "requests": 400,
    "signer_hash": "0123456789abcdef",
    "signer_word_bits": 64,
    "counted": {"handshakes_full": 400, "handshakes_resumed": 0, "signatures": 400},
}
SHORT_EXPERIMENT = """\
tool:
  command: echo value $RANDOM
  metrics: {value: {pattern: 'value (\\d+)', unit: 1/s, better: higher}}
factors: {way: [old, new]}
baseline: old
repetitions: 5
"""
MOST_RUN, MOST_CHECK, MOST_REPORT, MOST_EXPORT, MOST_LOAD_MIB = 1.2, 2, 2, 1 / 3, 500


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: int


def add_night(lab: Lab, plan: Plan, number: int, metrics: int) -> None:
    started = FIRST + timedelta(number)
    about = {"started": started, "lab": lab.name, "smmlab": "0", "commit": f"{number:040x}"}
    name, night = folder_name(plan.experiment, started), folder_name("nightly", started)
    setups = {
        host: Setup(host=host, load_host=host, platform="p", emulated=True, provenance=PROVENANCE)
        for host in HOSTS
    }
    run = {"id": name, "seed": 0, "hosts": HOSTS, "plan": plan, "setups": setups, "night": night}
    folder = RunFolder(lab.results / name)
    folder.write_run(Run.model_validate(about | run))
    with (folder.path / "samples.jsonl").open("w") as stream:
        stream.writelines(sample_lines(plan, started, metrics))
    ended = {"id": night, "finished": started, "runs": [name]}
    store_night(lab, Night.model_validate(about | ended))


def sample_lines(plan: Plan, started: datetime, metrics: int) -> Iterator[str]:
    """From July on, `smm` is a tenth slower: a real history has a step."""
    chance, time = random.Random(str(started)), started
    names = list(dict.fromkeys([plan.main_metric, *plan.metrics]))[:metrics]
    for repetition in range(1, REPETITIONS + 1):
        for cell in plan.cells:
            level = 90 if cell["mode"] == "smm" and started.month > 6 else 100
            time += timedelta(seconds=2)
            for host in HOSTS:
                sample = {
                    "time": time.isoformat(),
                    "host": host,
                    "setup": host,
                    "repetition": repetition,
                    "attempt": 1,
                    "factors": cell,
                    "status": "valid",
                    "flags": [],
                    "metrics": {name: round(chance.gauss(level, 3), 4) for name in names},
                    "evidence": EVIDENCE,
                }
                yield json.dumps(sample, separators=(",", ":")) + "\n"


def make_lab(path: Path, nights: int, metrics: int) -> Lab:
    lab = Lab(path)
    if path.exists():
        return lab
    lab.experiments.mkdir(parents=True)
    (lab.experiments / "trial.yml").write_text(SHORT_EXPERIMENT)
    plan = load_experiment("handshake", lab).plans(quick=False)[0]
    plan = plan.model_copy(update={"repetitions": REPETITIONS})
    for number in range(nights):
        add_night(lab, plan, number, metrics)
    return lab


def cost(python: Path, arguments: Sequence[str], output: Path = Path(os.devnull)) -> Cost:
    """Isolated, so that PYTHONPATH cannot make the baseline run this checkout."""
    with output.open("wb") as stream:
        child = subprocess.Popen([python, "-I", *arguments], stdout=stream)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and ("check" not in arguments or child.returncode != 1):
        sys.exit(f"{' '.join(arguments)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def smmlab(lab: Lab, *arguments: str) -> list[str]:
    return ["-m", "smmlab", "-C", str(lab.root), *arguments]


def command_cost(lab: Lab, *arguments: str) -> Cost:
    return cost(Path(sys.executable), smmlab(lab, *arguments))


def short_run_cost(lab: Lab) -> Cost:
    """The run is removed again, so that each is the first of its experiment."""
    found = command_cost(lab, "run", "trial")
    for folder in lab.results.glob("*-trial"):
        shutil.rmtree(folder)
    return found


def within(
    most: float, name: str, measure: Callable[[Lab], Cost], labs: Sequence[Lab], rounds: int
) -> bool:
    first = [measure(lab) for lab in labs][-1]
    pairs = [[measure(lab) for lab in labs] for _ in range(rounds)]
    ratios = [year.cpu_seconds / little.cpu_seconds for little, year in pairs]
    little, year = (statistics.median(pair[side].cpu_seconds for pair in pairs) for side in (0, 1))
    print(
        f"{name}: {year:.2f} s to {little:.2f} s, {statistics.median(ratios):.2f} times "
        f"({min(ratios):.2f} to {max(ratios):.2f}), peak {pairs[-1][1].peak_mib} MiB; "
        f"the first took {first.cpu_seconds:.1f} s",
        flush=True,
    )
    return statistics.median(ratios) <= most


def shared_digest(table: Path) -> str:
    """Of the columns that the baseline has too. No field here is quoted."""
    digest = hashlib.sha256()
    with table.open() as lines:
        names = next(lines).split(",")
        shared = itemgetter(*(at for at, name in enumerate(names) if name not in BUILD_COLUMNS))
        for fields in chain([names], (line.split(",") for line in lines)):
            digest.update(",".join(shared(fields)).encode())
    return digest.hexdigest()


def export_is_fast(lab: Lab, pythons: Sequence[Path]) -> bool:
    costs, digests = [], set()
    for python in pythons:
        with tempfile.NamedTemporaryFile() as table:
            costs.append(cost(python, smmlab(lab, "export"), Path(table.name)))
            digests.add(shared_digest(Path(table.name)))
    old, new = costs
    ratio = new.cpu_seconds / old.cpu_seconds
    print(
        f"export: {new.cpu_seconds:.1f} s to the baseline's {old.cpu_seconds:.1f} s, {ratio:.2f} "
        f"times, peak {new.peak_mib} MiB; the tables {'agree' if len(digests) == 1 else 'DIFFER'}",
        flush=True,
    )
    return ratio <= MOST_EXPORT and len(digests) == 1


def load_is_small(lab: Lab, pythons: Sequence[Path]) -> bool:
    program = ["-c", "import smmlab, sys; smmlab.load(sys.argv[1])", str(lab.root)]
    old, new = (cost(python, program) for python in pythons)
    print(
        f"load: {new.peak_mib} MiB and {new.cpu_seconds:.1f} s, "
        f"to the baseline's {old.peak_mib} MiB and {old.cpu_seconds:.1f} s",
        flush=True,
    )
    return new.peak_mib < MOST_LOAD_MIB


def run_is_fast(labs: Sequence[Lab], rounds: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch, machines(Path(scratch), ["host"]) as (host,):
        for lab in labs:
            lab.inventory.write_text(f"[x200]\n{host.line}\n")
            command_cost(lab, "up", "--no-run")
        return within(MOST_RUN, "run", short_run_cost, labs, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, required=True, help="a checkout with its .venv")
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--metrics", type=int, default=8, help="values in each sample")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="make the labs here, or use those that are here")
    parser.add_argument(
        "--only", nargs="+", choices=["check", "runs", "report", "run", "export", "load"]
    )
    given = parser.parse_args()
    pythons = [given.baseline / ".venv/bin/python", Path(sys.executable)]
    with tempfile.TemporaryDirectory() as scratch:
        none, few, year = (
            make_lab(Path(given.keep or scratch, f"{n}x{given.metrics}"), n, given.metrics)
            for n in (0, FEW_NIGHTS, given.nights)
        )

        def command_within(most: float, name: str) -> bool:
            return within(
                most, name, lambda lab: command_cost(lab, name), [few, year], given.rounds
            )

        parts = {
            "check": lambda: command_within(MOST_CHECK, "check"),
            "runs": lambda: command_within(MOST_CHECK, "runs"),
            "report": lambda: command_within(MOST_REPORT, "report"),
            "run": lambda: run_is_fast([none, year], given.rounds),
            "export": lambda: export_is_fast(year, pythons),
            "load": lambda: load_is_small(year, pythons),
        }
        met = [parts[name]() for name in given.only or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
