"""What the lab itself costs: `up` when cold, unchanged and after an edit, and a run's overhead.

It works on a copy of this checkout, with a cache of its own. With --baseline it instead times a new
lab's whole `up` against another checkout's, with the usual cache. Exits 1 on a missed target.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from smmlab.core.places import ASSETS, Lab
from smmlab.results.audits import Audit
from smmlab.results.inspections import read_inspections

EDITED = "enclave/src/nonce.c"
EDITED_LINE = "#define CANDIDATES {}\n"
# With its warm-up, about five minutes. Samples have the usual length.
EXPERIMENT = """\
tool: h2load
factors: {mode: [nginx, openssl, inprocess, process, smm], size: [1KiB, 32KiB, 1MiB]}
fixed: {concurrency: 4}
baseline: nginx
repetitions: 8
"""
# The run's own h2load, timed from outside it.
TIMED_TOOL = """\
#!/bin/sh
read -r began _ </proc/uptime
{tool} "$@"
status=$?
read -r ended _ </proc/uptime
echo "$began $ended" >>{log}
exit $status
"""


class Copy:
    def __init__(self, folder: Path) -> None:
        self.sources, self.lab, self._bin = folder / "sources", folder / "lab", folder / "bin"
        listing = subprocess.check_output(["git", "ls-files"], cwd=ASSETS, text=True)
        for name in listing.splitlines():
            (self.sources / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ASSETS / name, self.sources / name, follow_symlinks=False)
        self._environment = os.environ | {
            "PYTHONPATH": str(self.sources),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "PATH": f"{self._bin}:{os.environ['PATH']}",
        }
        self.lab.mkdir()
        self.seconds_of("init", ".")

    def seconds_of(self, *arguments: str) -> float:
        command = [sys.executable, "-P", "-m", "smmlab", "-C", str(self.lab), *arguments]
        began = time.monotonic()
        subprocess.run(command, env=self._environment, stdout=sys.stderr, check=True)
        return time.monotonic() - began

    def comparison_seconds(self, variant: str) -> tuple[float, float]:
        """Until the first ratio is shown, and until the command ends."""
        command = [sys.executable, "-P", "-m", "smmlab", "-C", str(self.lab), "compare"]
        command += ["--variants", "default", variant]
        began, answered = time.monotonic(), []
        with subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, text=True
        ) as comparing:
            for line in comparing.stdout or ():
                print(f"{time.monotonic() - began:5.1f} {line}", end="", file=sys.stderr)
                if " times the instructions " in line:
                    answered.append(time.monotonic() - began)
        if comparing.returncode or not answered:
            sys.exit("the comparison failed")
        return answered[0], time.monotonic() - began

    def edit_the_enclave(self, number: int, tree: Path | None = None) -> None:
        path = (tree or self.sources) / EDITED
        old, new = (EDITED_LINE.format(8 + n) for n in (number, number + 1))
        if old not in path.read_text():
            sys.exit(f"{EDITED} no longer has the line {old}")
        path.write_text(path.read_text().replace(old, new))

    def run_and_tool_seconds(self) -> tuple[float, float]:
        log, tool = self._bin / "log", self._bin / "h2load"
        self._bin.mkdir()
        tool.write_text(TIMED_TOOL.format(tool=shutil.which("h2load"), log=log))
        tool.chmod(0o755)
        (self.lab / "experiments/five-minutes.yml").write_text(EXPERIMENT)
        whole = self.seconds_of("run", "five-minutes")
        spans = (map(float, line.split()) for line in log.read_text().splitlines())
        return whole, sum(ended - began for began, ended in spans)


def first_up(checkout: Path, lab: Path, *arguments: str) -> float:
    """The seconds that `up` takes in a new lab, by that checkout's code."""
    smmlab = [str(checkout / ".venv/bin/python"), "-P", "-m", "smmlab"]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    run = partial(subprocess.run, env=environment, stdout=sys.stderr, check=True)
    run([*smmlab, "init", str(lab)])
    try:
        began = time.monotonic()
        run([*smmlab, "-C", str(lab), "up", *arguments])
        return time.monotonic() - began
    finally:
        run([*smmlab, "-C", str(lab), "down"])
        for disk in lab.glob("state/hosts/*/disk.img"):
            disk.unlink()


def whole_up(baseline: Path, repetitions: int, scratch: Path) -> bool:
    """They take turns to go first. Each has first filled the cache, in a lab that is not timed."""
    checkouts = {"baseline": baseline.resolve(), "ours": ASSETS}
    seconds: dict[str, list[float]] = {name: [] for name in checkouts}
    for name, checkout in checkouts.items():
        first_up(checkout, scratch / name, "--no-run")
    for number in range(repetitions):
        for name in sorted(checkouts, reverse=number % 2 == 1):
            seconds[name].append(first_up(checkouts[name], scratch / f"{name}-{number}"))
    audits = [read_inspections(Lab(lab), Audit) for lab in scratch.glob("ours-*")]
    cells = [cell for found in audits for _, audit in found for cell in audit.findings]
    searched = sum(cell.found is not None for cell in cells)
    print(f"cells that the audits searched: {searched} of {len(cells)}")
    base = statistics.median(seconds["baseline"])
    in_time = meets("a new lab's up, against the baseline's", seconds["ours"], base, 1.25)
    return in_time and all(audits) and searched == len(cells)


def variant_loop(copy: Copy, repetitions: int) -> bool:
    """The first comparison is not timed, as it audits the shipped build once for all."""
    timings = []
    try:
        cold = copy.seconds_of("up", "--no-run")
        copy.seconds_of("variant", "new", "mine")
        copy.comparison_seconds("mine")
        for number in range(repetitions):
            copy.edit_the_enclave(number, copy.lab / "variants/mine/source")
            timings.append(copy.comparison_seconds("mine"))
    finally:
        copy.seconds_of("down")
    answers, ends = zip(*timings, strict=True)
    meets("compare --variants, to its end, against cold", ends, cold, 0.5)
    return meets("compare --variants, to its ratios, against cold", answers, cold, 0.5)


def meets(title: str, seconds: Sequence[float], base: float, target: float) -> bool:
    middle = statistics.median(seconds)
    ends = f"{min(seconds) / base:.3f} to {max(seconds) / base:.3f}"
    spread = f"range of {len(seconds)}: {ends}" if len(seconds) > 1 else "one run"
    print(
        f"{title}: {middle:.1f} s of {base:.1f} s, {middle / base:.3f} ({spread}); target {target}"
    )
    return middle / base <= target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--baseline", type=Path, help="a checkout, with its .venv")
    parser.add_argument("--variants", action="store_true", help="time `compare --variants`")
    options = parser.parse_args()
    repetitions = options.repetitions
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        Path(scratch).chmod(0o755)  # mmdebstrap's namespace must get in
        if options.baseline:
            return 0 if whole_up(options.baseline, repetitions, Path(scratch)) else 1
        if options.variants:
            return 0 if variant_loop(Copy(Path(scratch)), repetitions) else 1
        copy, unchanged, edited = Copy(Path(scratch)), [], []
        try:
            cold = copy.seconds_of("up", "--no-run")
            for number in range(repetitions):
                unchanged.append(copy.seconds_of("up", "--no-run"))
                copy.edit_the_enclave(number)
                edited.append(copy.seconds_of("up", "--no-run"))
            whole, tools = copy.run_and_tool_seconds()
        finally:
            copy.seconds_of("down")
    met = [
        meets("up, unchanged, against cold", unchanged, cold, 0.1),
        meets("up, after an edit, against cold", edited, cold, 0.3),
        meets("a run against its tool", [whole], tools, 1.1),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
