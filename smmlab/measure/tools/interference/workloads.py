"""The levels of the factor `workload`: what runs while the SMIs arrive, and what it yields."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from smmlab.core.errors import LabError, NotAvailableError
from smmlab.measure.levels import one_of
from smmlab.measure.tools.interference.metrics import gap_metrics, idle_metrics
from smmlab.measure.tools.interference.window import Window

_PROGRAM = "".join(
    f"int f{n}(int *v, int k) {{ int s = {n}; while (k--) s += v[k] % {n + 3} * s; return s; }}\n"
    for n in range(20)
)
_COMPILE = f"echo {shlex.quote(_PROGRAM)} | gcc -O2 -pipe -x c -c -o /dev/null -"
_CYCLICTEST = "cyclictest --quiet --mlockall --priority=80 --interval=1000 --duration={seconds}"


@dataclass(frozen=True)
class Workload:
    summary: str
    program_name: str  # for smmlab-interfere
    gives: Sequence[str]
    read: Callable[[Window, str], dict[str, float]]  # from the window and a command's output
    argument: str = ""
    packages: Sequence[str] = ()

    def arguments(self, seconds: int) -> list[str]:
        argument = self.argument.replace("{seconds}", str(seconds))
        return [f"--workload={self.program_name}", f"--argument={argument}"]


def _rate(summary: str, name: str, argument: str = "", bytes_each: int = 1) -> Workload:
    def read(window: Window, _: str) -> dict[str, float]:
        return {"throughput": window.done * bytes_each * 1e9 / window.wall_ns}

    packages = ["gcc"] if name == "command" else []
    return Workload(summary, name, ["throughput"], read, argument, packages)


def _timer_latency(_: Window, output: str) -> dict[str, float]:
    found = re.search(r"Avg: *(\d+) Max: *(\d+)", output)
    if found is None:
        raise LabError(f"cannot read cyclictest's output: {output[:200]!r}")
    return {"timer_latency_mean": int(found[1]) / 1e6, "timer_latency_longest": int(found[2]) / 1e6}


def _residency(window: Window, _: str) -> dict[str, float]:
    if window.deepest_idle_us is None:
        raise NotAvailableError("this host reports no C-states")
    return idle_metrics(window)


WORKLOADS = {
    "spin": Workload(
        "a thread that does nothing but read the clock",
        "spin",
        ["gap_longest", "gap_share", "stall_p99"],
        lambda window, _: gap_metrics(window),
    ),
    "cyclictest": Workload(
        "a real-time thread that asks to be woken each millisecond",
        "command",
        ["timer_latency_mean", "timer_latency_longest"],
        _timer_latency,
        _CYCLICTEST,
        ["rt-tests"],
    ),
    "sha512": _rate("OpenSSL's SHA-512 of 16 KiB blocks", "sha512"),
    "compile": _rate("gcc -O2, in bytes of C", "command", _COMPILE, len(_PROGRAM)),
    "disk": _rate("sequential reads of 128 KiB, past the page cache", "disk", "/var/tmp"),
    "tcp": _rate("a TCP stream over loopback", "tcp"),
    "idle": Workload("nothing", "idle", ["deepest_idle_share", "awake_share"], _residency),
}
WORKLOAD = one_of("workload", "what runs meanwhile", WORKLOADS)
