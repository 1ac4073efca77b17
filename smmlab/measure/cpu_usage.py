"""How busy a host was between two readings of the kernel's own totals."""

from dataclasses import dataclass

from smmlab.hosts.shell import Shell
from smmlab.results.records import Metric

CPU_METRICS = {
    "cpu_use": Metric(label="CPU use, over all cores", unit="1", better="lower"),
    "cpu_use_core": Metric(label="CPU use of a core", unit="1", per_core=True),
}


@dataclass(frozen=True)
class Usage:
    """`cores` has each core's busy and idle ticks, and `tcp` the totals by the kernel's names."""

    cores: dict[int, tuple[int, int]]
    tcp: dict[str, int]

    def cpu_use_since(self, earlier: "Usage") -> dict[str, float]:
        """Fractions of 1. A window shorter than a tick gives none."""
        shares = {}
        for core in self.cores.keys() & earlier.cores.keys():
            now, then = self.cores[core], earlier.cores[core]
            busy, idle = max(0, now[0] - then[0]), max(0, now[1] - then[1])
            if busy + idle:
                shares[f"cpu_use_core_{core}"] = busy / (busy + idle)
        overall = {"cpu_use": sum(shares.values()) / len(shares)} if shares else {}
        return {name: round(share, 3) for name, share in (overall | shares).items()}


def read_usage(shell: Shell) -> Usage:
    """One process reads it all, as each takes tens of milliseconds under emulation."""
    totals = shell.run(["cat", "/proc/stat", "/proc/net/snmp", "/proc/net/netstat"], brief=True)
    return parse_usage(totals.check().stdout)


def parse_usage(text: str) -> Usage:
    rows = [line.split() for line in text.splitlines() if line]
    cores = {}
    for name, *ticks in rows:
        if name.startswith("cpu") and name[3:].isdigit():
            # Stolen time is neither, and guest time is part of user time.
            user, nice, system, idle, waiting, hard, soft = map(int, ticks[:7])
            cores[int(name[3:])] = (user + nice + system + hard + soft, idle + waiting)
    tables = [row[1:] for row in rows if row[0] in ("Tcp:", "TcpExt:")]
    tcp: dict[str, int] = {}
    for names, totals in zip(tables[::2], tables[1::2], strict=True):
        tcp.update(zip(names, map(int, totals), strict=True))
    return Usage(cores, tcp)
