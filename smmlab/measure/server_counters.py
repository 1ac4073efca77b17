"""What each mode's server says that it has done. Every sample is checked against it."""

from collections import Counter
from typing import Protocol

from pydantic import BaseModel

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.hosts.shell import Shell
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import read_answer

NGINX_LOG_FORMAT = (
    "$connection $connection_requests $ssl_session_reused $ssl_protocol $status $body_bytes_sent"
)
_DEADLINE_SECONDS = 15

# Each nginx process flushes its buffer and then closes the old log, in its own time, so the
# log is whole once none of them holds it. Shell built-ins keep this cheap under emulation.
_TAKE_NGINX_LOG = """
set -e
cd "$1"
read -r pid < nginx.pid
read -r name < "/proc/$pid/comm"
[ "$name" = nginx ]
[ ! -e access.log ] || mv -f access.log access.log.taken
kill -USR1 "$pid"
workers='[0-9]*'
[ ! -r "/proc/$pid/task/$pid/children" ] || read -r workers < "/proc/$pid/task/$pid/children" || :
cd /proc
held() {
  for process in $pid $workers; do
    for descriptor in "$process"/fd/*; do
      [ ! "$descriptor" -ef "$1/access.log.taken" ] || return 0
    done
  done
  return 1
}
while held "$1"; do sleep 0.01; done
echo "$pid"
exec cat "$1/access.log.taken"
"""


class Counts(BaseModel, frozen=True):
    """Totals that only grow. nginx counts nothing about signing."""

    handshakes_full: int
    handshakes_resumed: int
    handshakes_failed: int = 0
    signatures: int = 0
    signer_requests: int = 0
    batch_sizes: Counter[int] = Counter()
    call_microseconds: Counter[int] = Counter()
    requests: int
    responses_2xx: int
    body_bytes: int

    def since(self, earlier: "Counts") -> "Counts":
        return Counts(**{name: value - getattr(earlier, name) for name, value in self})


class Identity(BaseModel, frozen=True):
    pid: int
    mode: str
    signer_hash: str | None = None
    built_signer_hash: str | None = None
    signer_word_bits: int | None = None
    batch_limit: int | None = None


class CounterReader(Protocol):
    def read(self) -> tuple[Identity, Counts]: ...


def counter_reader(testbed: Testbed, mode: Mode | None) -> CounterReader:
    """With no mode, it reads the proxy's counters."""
    name = mode.name if mode else "proxy"
    folder = testbed.paths.runtime_dir(name)
    if mode is None or mode.program == "nginx":
        return _NginxLog(testbed.shell, name, folder)
    return _StatusSocket(testbed.shell, f"{testbed.paths.bin_dir}/smmlab-peek", folder)


class _StatusSocket:
    def __init__(self, shell: Shell, program: str, folder: str) -> None:
        self._shell = shell
        self._argv = [program, f"{folder}/status.sock"]

    def read(self) -> tuple[Identity, Counts]:
        ran = self._shell.run(self._argv, timeout=_DEADLINE_SECONDS, brief=True)
        failure = "cannot read the server's counters"
        return read_answer(ran, Identity, failure), read_answer(ran, Counts, failure)


class _NginxLog:
    """Takes the log away at each reading, which bounds its size, and keeps the totals here."""

    def __init__(self, shell: Shell, name: str, folder: str) -> None:
        self._shell = shell
        self._name = name
        self._folder = folder
        self._totals = {name: 0 for name, each in Counts.model_fields.items() if each.is_required()}

    def read(self) -> tuple[Identity, Counts]:
        argv = ["sh", "-c", _TAKE_NGINX_LOG, "sh", self._folder]
        taken = self._shell.run(argv, timeout=_DEADLINE_SECONDS)
        if taken.status != 0:
            cause = "it did not reopen its log" if taken.timed_out else "it is not running"
            said = f" ({taken.stderr.strip()})" if taken.stderr.strip() else ""
            raise LabError(f"cannot count nginx's requests in {self._folder}: {cause}{said}")
        pid, *lines = taken.stdout.splitlines()
        for line in lines:
            self._count(line)
        return Identity(pid=int(pid), mode=self._name), Counts.model_validate(self._totals)

    def _count(self, line: str) -> None:
        try:
            _, nth_request, reused, _, status, body_bytes = line.split()
            self._totals["body_bytes"] += int(body_bytes)
        except ValueError as error:
            raise LabError(f"nginx's log is not in the smmlab format: {line[:200]!r}") from error
        self._totals["requests"] += 1
        if status.startswith("2"):
            self._totals["responses_2xx"] += 1
        if nth_request == "1":
            self._totals["handshakes_resumed" if reused == "r" else "handshakes_full"] += 1
