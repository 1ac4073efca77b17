"""Running plain commands on a machine, through one shell that stays open."""

import base64
import os
import secrets
import selectors
import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Protocol, Self, cast

from smmlab.core.errors import HostLostError, LabError
from smmlab.hosts.become import wait_for_shell
from smmlab.hosts.passwords import ssh_environment

_TIMED_OUT = 124
_KILLED = 137
_GRACE_SECONDS = 30
_GUARD_SECONDS = 1
_LOCAL = ("sh",)
# Debian leaves the sbin folders out of an ordinary user's path, and flashrom lives there.
_PREAMBLE = 'export LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"\n'
# Nothing is sent while a command runs, so a read returns only if the connection has ended. Then
# the command goes too, with the process group that `timeout` has made for it.
_SUPERVISE = """\
supervise() {
  { read -r _; trap '' TERM PIPE; kill "$1"; sleep 1; kill -s KILL -- "-$1"; } <&3 >/dev/null &
  wait "$1"; ended=$?
  kill $!; wait $!
  return $ended
} 3<&0 2>/dev/null
"""


@dataclass(frozen=True)
class Completed:
    argv: tuple[str, ...]
    status: int
    output: bytes
    stderr: str
    timed_out: bool = False

    @property
    def stdout(self) -> str:
        return self.output.decode(errors="replace")

    def check(self, failure: str = "") -> Self:
        """Raises if the command failed. `failure` replaces the command's words in the message."""
        if self.status == 0:
            return self
        outcome = "timed out" if self.timed_out else f"failed with status {self.status}"
        said = (self.stderr.strip() or self.stdout.strip())[-2000:]
        if failure:
            raise LabError(f"{failure}: {said if said and not self.timed_out else outcome}")
        raise LabError(f"`{shlex.join(self.argv)[:200]}` {outcome}" + (f": {said}" if said else ""))


class Shell(Protocol):
    def run(
        self, argv: Sequence[str], *, stdin: bytes = b"", timeout: float = 60, brief: bool = False
    ) -> Completed:
        """Run one command under a deadline. Raises HostLostError if the machine is gone.

        A `brief` one takes no input and ends by itself, so no process is spent on supervising it.
        """


class Session:
    """A Shell over `launcher`: `sh` for this machine, or an ssh command that ends in a shell.

    `login` names the host whose passwords it may need, if it runs one of become.py's scripts.
    `before_each` and `meanwhile` may raise, to keep a command from starting or to end it.
    """

    def __init__(self, name: str, launcher: Sequence[str] = _LOCAL, login: str = "") -> None:
        self.name = name
        self.launcher = tuple(launcher)
        self.login = login
        self.environment = ""  # a shell's assignments, for every command
        self.grace_seconds: float = _GRACE_SECONDS
        self.before_each: Callable[[], None] = lambda: None
        self.meanwhile: Callable[[], None] = lambda: None
        self.has_answered = False
        self.last_loss: HostLostError | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self._process is not None

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def run(
        self, argv: Sequence[str], *, stdin: bytes = b"", timeout: float = 60, brief: bool = False
    ) -> Completed:
        marker = secrets.token_hex(16)
        script = _brief(argv, marker) if brief else _script(argv, stdin, timeout, marker)
        try:
            self.before_each()
            started = time.monotonic()
            out, err = self._execute(script, marker, timeout)
        except HostLostError as error:
            self.last_loss = error
            raise
        self.has_answered = True
        trailer = out.rindex(b"\n", 0, -1)
        status = int(out[trailer:].split()[0])
        output = bytes(memoryview(out)[:trailer])  # one copy, as it may be a large dump
        late = status in (_TIMED_OUT, _KILLED) and time.monotonic() - started >= timeout
        stderr = err.removesuffix(f"{marker}\n".encode()).decode(errors="replace")
        return Completed(tuple(argv), status, output, stderr, late)

    def close(self) -> None:
        """The next command, if any, connects anew."""
        process, self._process = self._process, None
        if process is not None:
            with process, suppress(PermissionError):  # a local sudo ends when its input does
                process.kill()

    def end_when_idle(self, seconds: int) -> None:
        """Make the shell end once it has been sent nothing for so long, as when we have vanished.

        From then on, it takes only `brief` commands whose arguments hold no newline.
        """
        marker = secrets.token_hex(16)
        loop = f'{_report(marker)}; while read -r -t {seconds} line; do eval "$line"; done'
        self._execute(f"exec bash -c {shlex.quote(loop)}\n", marker, 60)

    def send_heartbeat(self) -> None:
        """Keeps such a shell from ending. Any thread may call it, and it starts no process."""
        if (process := self._process) and process.stdin:
            with suppress(OSError, ValueError):  # it has ended, which `is_alive` shows
                process.stdin.write(b"\n")

    def _execute(self, script: str, marker: str, timeout: float) -> tuple[bytearray, bytearray]:
        seconds = timeout + self.grace_seconds
        try:
            if self._process is None:
                self._process = self._launch()
                if self.login:
                    wait_for_shell(self._process, self.name, self.login, seconds, self.meanwhile)
                exports = f"export {self.environment}\n" if self.environment else ""
                script = exports + _PREAMBLE + _SUPERVISE + script
            return self._exchange(self._process, script, marker, seconds)
        except BaseException:
            self.close()
            raise

    def _launch(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.launcher,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            env=ssh_environment(self.login),
            # What kills our process group must leave a local shell to end its command.
            start_new_session=self.launcher == _LOCAL,
        )

    def _exchange(
        self, process: subprocess.Popen[bytes], script: str, marker: str, seconds: float
    ) -> tuple[bytearray, bytearray]:
        deadline = time.monotonic() + seconds
        ending = f"{marker}\n".encode()
        unsent = memoryview(script.encode())
        streams = (process.stdin, process.stdout, process.stderr)
        feed, out, err = (cast(IO[bytes], stream).fileno() for stream in streams)
        received = {out: bytearray(), err: bytearray()}
        os.set_blocking(feed, False)
        with selectors.DefaultSelector() as selector:
            selector.register(feed, selectors.EVENT_WRITE)
            selector.register(out, selectors.EVENT_READ)
            selector.register(err, selectors.EVENT_READ)
            while selector.get_map():
                events = selector.select(min(_GUARD_SECONDS, deadline - time.monotonic()))
                if not events:
                    self.meanwhile()
                if not events and time.monotonic() >= deadline:
                    raise HostLostError(f"{self.name} did not answer within {seconds:.0f} s")
                for key, _ in events:
                    if key.fd == feed:
                        unsent = _send(feed, unsent)
                        finished = not unsent
                    else:
                        chunk = os.read(key.fd, 1 << 20)
                        received[key.fd] += chunk
                        finished = not chunk or received[key.fd].endswith(ending)
                    if finished:
                        selector.unregister(key.fd)
        if not received[out].endswith(ending):
            said = received[err].decode(errors="replace").strip()[-1000:]
            raise HostLostError(f"cannot reach {self.name}: {said or 'the connection closed'}")
        return received[out], received[err]


def _send(descriptor: int, data: memoryview) -> memoryview:
    try:
        return data[os.write(descriptor, data) :]
    except BrokenPipeError:
        return data[:0]  # the reader reports the loss, with ssh's own words


def _script(argv: Sequence[str], stdin: bytes, timeout: float, marker: str) -> str:
    command = shlex.join(["timeout", "-k", "5", f"{timeout:.3f}", *argv])
    feed = ""
    if stdin:
        command = f"base64 -d <<'_END_' | {command}"
        feed = f"{base64.encodebytes(stdin).decode()}_END_\n"
    else:
        command += " </dev/null"
    # In braces, so that the shell has read all of it before `supervise` reads on.
    return f"{{ {command} &\n{feed}supervise $!; {_report(marker)}; }}\n"


def _brief(argv: Sequence[str], marker: str) -> str:
    return f"{shlex.join(argv)} </dev/null; {_report(marker)}\n"


def _report(marker: str) -> str:
    return f"printf '\\n%d {marker}\\n' $?; echo {marker} >&2"


def run_to_the_end(shell: Shell, argv: Sequence[str], timeout: float) -> Completed:
    """For what must not be cut short by a lost connection, such as dpkg."""
    detached = ["setsid", "--fork", "--wait", "timeout", f"{timeout:.0f}", *argv]
    ran = shell.run(detached, timeout=timeout + _GRACE_SECONDS)
    return replace(ran, argv=tuple(argv), timed_out=ran.status == _TIMED_OUT)
