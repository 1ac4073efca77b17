"""Labs of sshd hosts, and a tool that does what a test has planted for its nth call on a host."""

import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

from smmlab.results.records import cell_key
from smmlab.results.store import read_runs
from tests.labs import DrivenLab

EXPERIMENT = """\
tool:
  command: |
    read -r here </etc/machine-folder
    echo "${{here##*/}}" >>"$here/../calls"
    call=$(grep -cx "${{here##*/}}" "$here/../calls")
    [ ! -e "$here/call-$call" ] || . "$here/call-$call"
    [ ! -e "$here/call-each" ] || . "$here/call-each"
    echo "value $((100 + call))"
  metrics: {{value: {{pattern: 'value (\\d+)', unit: 1/s, better: higher}}}}
factors: {{way: [old, new]}}
baseline: old
{length}
"""
WARM_UPS = 2
SAMPLES = 6
# It and its child ignore the polite signal.
STALL = 'trap "" TERM; touch "$here/stalled"; sleep 600 & wait'
GATE = 'touch "$here/stalled"; while [ -e "$here/stalled" ]; do sleep 0.05; done'
HANG = "ip link set lo down; sleep 600"
GOVERNOR = "/sys/devices/system/cpu/cpufreq/policy0/scaling_governor"
# A controller that shares no process, scratch folder or cache with the tests' own.
ELSEWHERE = """
mkdir -p "$OUTER_PROC" "$TMPDIR" && mount --bind /proc "$OUTER_PROC" && mount -t proc proc /proc
hostname elsewhere && "$@"
"""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def plant(machine, call, script):
    (machine.folder / f"call-{call}").write_text(script)


def calls(machine):
    """The names of all the machines beside it too, in the order in which their tools ran."""
    path = machine.folder.parent / "calls"
    return path.read_text().split() if path.exists() else []


def kill(*pids, number=signal.SIGKILL):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Room:
    """One lab. Every process that its commands start carries its mark."""

    def __init__(self, folder, *lines, more=""):
        self.lab = DrivenLab(folder)
        self.lab.experiments.mkdir(parents=True)
        self.lab.inventory.write_text("\n".join(["[x200]", *lines, more, ""]))
        self.experiment("trial")
        self.environment = {**os.environ, "TEST_MARK": uuid.uuid4().hex}
        self._started = []

    def experiment(self, name, length="repetitions: 3"):
        (self.lab.experiments / f"{name}.yml").write_text(EXPERIMENT.format(length=length))

    def run(self, *arguments, status=0):
        done = self.lab.run(*arguments, status=status, env=self.environment)
        return done.stdout + done.stderr

    def start(self, *arguments, elsewhere=False):
        command = self.lab.command(*arguments)
        if elsewhere:
            own = [f"{n}={self.lab.root / n}" for n in ("OUTER_PROC", "TMPDIR", "XDG_CACHE_HOME")]
            apart = ["unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child"]
            command = ["env", *own, *apart, "sh", "-c", ELSEWHERE, "sh", *command]
        return self.start_program(command)

    def start_program(self, command):
        with (self.lab.root / f"output-{len(self._started)}").open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(
                command, env=self.environment, start_new_session=True, **streams
            )
        process.said = Path(output.name).read_text
        self._started.append(process)
        return process

    def start_stalled(self, machine, *arguments, after=3, how=STALL, **options):
        """Returns once that many samples are stored, and the next is under way."""
        plant(machine, calls(machine).count(machine.name) + WARM_UPS + after + 1, how)
        process = self.start("run", *(arguments or ["trial"]), **options)
        until(lambda: (machine.folder / "stalled").exists() or process.poll() is not None)
        assert process.poll() is None, process.said()
        return process

    def processes(self):
        mark, found = f"TEST_MARK={self.environment['TEST_MARK']}".encode(), {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        return found

    def runs(self):
        return read_runs(self.lab)

    def resume(self, *more, status=0):
        words = [word for _, run in self.runs() for word in ("--resume", run.id)]
        return self.run("run", *words, *more, status=status)

    def assert_whole(self, *hosts):
        """Each sample of each run is there once, is valid, and has its raw output."""
        for folder, run in self.runs():
            assert not [failure for failure in run.failures if failure.host in hosts]
            for host in hosts:
                samples = list(folder.read_samples(host))
                numbers = range(1, run.repetitions_on(host) + 1)
                planned = [(n, cell_key(cell)) for n in numbers for cell in run.plan.cells]
                assert sorted((s.repetition, cell_key(s.factors)) for s in samples) == sorted(
                    planned
                )
                assert all(s.status == "valid" and (folder.path / s.raw).exists() for s in samples)

    def close(self):
        kill(*self.processes())
        for process in self._started:
            process.wait()
