"""Running h2load once, and reading what it did."""

import re
import shlex
from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.hosts.shell import Completed
from smmlab.measure.pages import page_path
from smmlab.measure.testbed import LoadHost
from smmlab.measure.tools.h2load.factors import Traffic
from smmlab.results.h2load_summary import Summary, SummaryError, parse_summary
from smmlab.results.percentiles import percentiles

PERCENTILES = (50, 95, 99)
# h2load has no flag for the version, and overrides MinProtocol and MaxProtocol.
_OPENSSL_CONF = """\
openssl_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = pinned
[pinned]
Protocol = -ALL,TLSv{version}
"""
_TIMED = """\
read -r began _ </proc/uptime
"$@" || exit
read -r ended _ </proc/uptime
echo "uptime: $began $ended"
times
"""
_LOGGED = """\
log=$(mktemp -p /dev/shm) && exec 3<>"$log" && rm "$log" || exit
set -- "$@" --log-file=/dev/fd/3
{timed}echo "microseconds for each request:"
cut -f3 /dev/fd/3
"""


@dataclass(frozen=True)
class H2loadRun:
    ran: Completed
    words: list[str]

    @property
    def raw_output(self) -> str:
        return f"$ {shlex.join(self.words)}\n{self.ran.stdout}{self.ran.stderr}"

    def summary(self) -> Summary:
        if self.ran.timed_out:
            raise LabError(
                "h2load timed out; if the host is only slow, raise settings.grace_seconds"
            )
        if self.ran.status != 0:
            said = self.ran.stderr.strip()[-300:]
            raise LabError(f"h2load failed with status {self.ran.status}: {said}")
        try:
            return parse_summary(self.ran.stdout)
        except SummaryError as error:
            raise LabError(str(error)) from error

    def busy_share(self, seconds: float) -> float:
        """Of the timed part. By the time that it waited, as its start-up is all work."""
        clock = re.search(r"^uptime: (\S+) (\S+)\n.*\n(.*)", self.ran.stdout, re.MULTILINE)
        if clock is None:
            raise LabError("the load host did not say how busy h2load was")
        worked = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", clock[3]))
        waited = float(clock[2]) - float(clock[1]) - worked
        return round(min(1, max(0, 1 - waited / seconds)), 3)

    def percentiles(self) -> dict[int, float]:
        """In seconds."""
        microseconds = self.ran.stdout.partition("for each request:")[2].split()
        return percentiles((int(each) / 1e6 for each in microseconds), PERCENTILES)


def send(load: LoadHost, traffic: Traffic, requests: int, timeout: float) -> H2loadRun:
    port = load.ports["proxy" if traffic.proxied else traffic.mode]
    authority = f"[{load.address}]:{port}" if ":" in load.address else f"{load.address}:{port}"
    folder = f"/{traffic.mode}" if traffic.proxied else ""
    words = [
        *("env", "OPENSSL_CONF=/dev/stdin", "h2load", "-m1"),
        *(["--h1"] if traffic.http == "1.1" else []),
        *(f"-n{requests}", f"-c{traffic.concurrency}"),
        *(["-H", "Connection: close"] if traffic.reconnects else []),
        f"--{'ciphers' if traffic.tls == '1.2' else 'tls13-ciphers'}={traffic.cipher}",
        f"--groups={':'.join(traffic.groups)}",
        f"https://{authority}{folder}{page_path(traffic.size)}",
    ]
    # Its time for a request leaves out the handshake, so is a latency only where there is none.
    script = _TIMED if traffic.reconnects else _LOGGED.format(timed=_TIMED)
    ran = load.shell.run(
        ["sh", "-c", script, "sh", *words],
        stdin=_OPENSSL_CONF.format(version=traffic.tls).encode(),
        timeout=timeout,
    )
    return H2loadRun(ran, words)
