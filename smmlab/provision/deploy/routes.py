"""Reaching a host's servers from the controller, through the machine that runs it if need be."""

import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from smmlab.core.errors import HostLostError
from smmlab.core.modes import Mode
from smmlab.hosts.host import Host
from smmlab.hosts.passwords import ssh_environment
from smmlab.hosts.ssh import SshTarget

TIMEOUT_SECONDS = 15
Address = tuple[str, int]
Route = Address | Path  # or the socket of an SSH forward


def join_address(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def endpoint(host: Host, mode: Mode) -> Address:
    return host.outside_address(), host.outside_port(mode.port)


def connect(route: Route) -> socket.socket:
    if isinstance(route, tuple):
        connection = socket.create_connection(route, TIMEOUT_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(TIMEOUT_SECONDS)
    try:
        connection.connect(str(route))
    except OSError:
        connection.close()
        raise
    return connection


@contextmanager
def routes_to(host: Host, modes: Sequence[Mode]) -> Iterator[Mapping[Mode, Route]]:
    endpoints = {mode: endpoint(host, mode) for mode in modes}
    machine = host.jump_host()
    if machine is None:
        yield endpoints
        return
    with forwarded(machine, list(endpoints.values()), host.lab.root) as sockets:
        yield dict(zip(modes, sockets, strict=True))


@contextmanager
def forwarded(machine: SshTarget, addresses: Sequence[Address], cwd: Path) -> Iterator[list[Path]]:
    """A socket here for each address as that machine sees it. ssh ends when its input does."""
    with tempfile.TemporaryDirectory(prefix="smmlab-") as scratch:
        sockets = [Path(scratch, str(number)) for number in range(len(addresses))]
        options = ["-oControlPath=none", "-oExitOnForwardFailure=yes"]
        options += [f"-L{s}:{join_address(*to)}" for s, to in zip(sockets, addresses, strict=True)]
        log, pipe = Path(scratch, "log"), subprocess.PIPE
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                [*machine.command(*options), "echo && cat"],
                stdin=pipe,
                stdout=pipe,
                stderr=errors,
                cwd=cwd,
                env=ssh_environment(machine.name),
            ) as process,
        ):
            try:
                if not (process.stdout and process.stdout.read(1)):
                    said = log.read_text(errors="replace").strip()
                    raise HostLostError(f"cannot forward ports from {machine.name}: {said}")
                yield sockets
            finally:
                process.kill()
