"""Whether a host, and the controller, are fit to measure tonight."""

import shutil
import time

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.hosts.shell import Shell
from smmlab.measure.cpu_usage import read_usage
from smmlab.measure.sensors import Sensors

_LEAST_FREE_MIB = 50
_BUSY_SHARE = 0.5
_LOOKS = 10


def require_room(lab: Lab) -> None:
    free = shutil.disk_usage(lab.results if lab.results.exists() else lab.root).free >> 20
    if free < _LEAST_FREE_MIB:
        raise LabError(f"the controller has only {free} MiB free for {lab.results}")


def check_health(shell: Shell) -> str:
    """Returns what it found, or raises with every fault."""
    free = int(shell.run(["df", "-m", "--output=avail", "/var"]).check().stdout.split()[-1])
    reading, busiest = Sensors(shell, "/sys").read(), _busiest_core(shell)
    faults = [f"only {free} MiB are free in /var"] if free < _LEAST_FREE_MIB else []
    if reading.on_mains is False:
        faults.append("it runs on its battery")
    if shell.run(["test", "-w", "/var"]).status != 0:
        faults.append("/var is read-only, as after a disk error")
    if faults:
        raise LabError("; ".join(faults))
    found = [f"{free:,} MiB free"]
    found += [f"{reading.celsius:.0f} \N{DEGREE SIGN}C"] if reading.celsius is not None else []
    found += [f"slowed by {name}" for name, holds in reading.limits.items() if holds]
    if busiest >= _BUSY_SHARE:
        found.append(f"a core stays {busiest:.0%} busy: {_busiest_process(shell)}")
    return ", ".join(found)


def _busiest_core(shell: Shell) -> float:
    """In the calmest of a few looks, as a host that was just deployed is still settling."""
    calmest = 1.0
    for _ in range(_LOOKS):
        before = read_usage(shell)
        time.sleep(0.5)
        calmest = min(calmest, max(read_usage(shell).cpu_use_since(before).values(), default=0))
        if calmest < _BUSY_SHARE:
            break
    return calmest


def _busiest_process(shell: Shell) -> str:
    names = shell.run(["ps", "-eo", "comm=", "--sort=-pcpu"]).stdout.splitlines()
    return next((name for name in names if name != "ps"), "unknown")
