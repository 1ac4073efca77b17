"""Starting a shell as root, with sudo or su, and answering their question for a password."""

import os
import re
import selectors
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Literal, cast

from smmlab.core.errors import BecomeError, HostLostError
from smmlab.hosts.passwords import passwords_of

_LOGGED_IN = "smmlab-logged-in"
_READY = "smmlab-ready"
START_SHELL = f"echo {_READY}; exec sh"
_IS_ROOT = '[ "$(id -u)" = 0 ]'
_PROMPT = re.compile(rb"[Pp]assword[^\n]*: ?\Z")
_SSH_FAILED = 255
_POLL_SECONDS = 1


@dataclass(frozen=True)
class Become:
    """As in Ansible, `exe` and `flags` are a shell's words."""

    method: Literal["sudo", "su", "none"] = "sudo"
    user: str = "root"
    exe: str = ""
    flags: str = ""

    def start_shell(self, host: str) -> str:
        """The script that does so. `wait_for_shell` follows it."""
        script = f"echo {_LOGGED_IN}; export LC_ALL=C; "
        if self.method == "none":
            return script + _shell_if_root("the login is not root, and ansible_become is false")
        if self.user == "root":
            script += f"if {_IS_ROOT}; then {START_SHELL}; fi; "
        shell = shlex.quote(_shell_if_root(f"become_user is {self.user}, who is not root"))
        exe, user = self.exe or self.method, shlex.quote(self.user)
        if self.method == "su":
            return script + f"exec {exe} {self.flags} {user} -c {shlex.quote(f'sh -c {shell}')}"
        flags = f"{self.flags} -n"
        if passwords_of(host).become:
            flags = f"{_without_n(self.flags)} -S -p 'Password: '"
        return script + f"exec {exe} {flags} -u {user} sh -c {shell}"


def _shell_if_root(otherwise: str) -> str:
    return f"if {_IS_ROOT}; then {START_SHELL}; fi; echo {shlex.quote(otherwise)} >&2; exit 1"


def _without_n(flags: str) -> str:
    """Ansible's default flags have it, and it forbids sudo to ask."""
    words = [word for word in shlex.split(flags) if word not in ("-n", "--non-interactive")]
    return shlex.join(re.sub(r"^(-[A-Za-z]*)n", r"\1", word) for word in words)


def wait_for_shell(
    process: subprocess.Popen[bytes],
    name: str,
    host: str,
    seconds: float,
    meanwhile: Callable[[], None],
) -> None:
    """Nothing else is sent until the shell runs, as sudo would try each line as a password."""
    deadline = time.monotonic() + seconds
    feed, out, err = (cast(IO[bytes], s) for s in (process.stdin, process.stdout, process.stderr))
    received = {out.fileno(): b"", err.fileno(): b""}
    password, has_answered = passwords_of(host).become, False
    with selectors.DefaultSelector() as selector:
        for descriptor in received:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map():
            events = selector.select(min(_POLL_SECONDS, deadline - time.monotonic()))
            if not events:
                meanwhile()
            if not events and time.monotonic() >= deadline:
                raise HostLostError(f"{name} did not answer within {seconds:.0f} s")
            for key, _ in events:
                chunk = os.read(key.fd, 1 << 16)
                received[key.fd] += chunk
                if not chunk:
                    selector.unregister(key.fd)
            if f"{_READY}\n".encode() in received[out.fileno()]:
                return
            if _PROMPT.search(received[err.fileno()]):
                if has_answered or not password:
                    raise _no_root(name, host, "it asks for a password")
                with suppress(BrokenPipeError):
                    feed.write(f"{password}\n".encode())
                received[err.fileno()], has_answered = b"", True
    said = received[err.fileno()].decode(errors="replace").strip()[-1000:]
    if _LOGGED_IN.encode() in received[out.fileno()] and process.wait() != _SSH_FAILED:
        raise _no_root(name, host, said)
    if "Permission denied" in said and passwords_of(host).ssh:
        said += " The SSH password (ansible_password, or -k) was refused"
    raise HostLostError(f"cannot reach {name}: {said or 'the connection closed'}")


def _no_root(name: str, host: str, said: str) -> BecomeError:
    if re.search("password|Authentication failure", said) is None:
        return BecomeError(f"cannot become root on {name}: {said}")
    if passwords_of(host).become:
        cause = "the become password (ansible_become_password, or -K) was refused"
    else:
        cause = f"{said}. Give it with -K or in ansible_become_password"
    return BecomeError(f"cannot become root on {name}: {cause}")
