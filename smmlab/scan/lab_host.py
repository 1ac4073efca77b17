"""Scanning every mode on one of the lab's hosts."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from smmlab.deploy.authority import authority_certificate
from smmlab.deploy.layout import Deployment, read_deployment
from smmlab.deploy.provenance import is_emulated
from smmlab.deploy.services import unit_states
from smmlab.deploy.status import endpoint
from smmlab.deploy.turns import machines_to_itself
from smmlab.errors import HostLostError, LabError
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import CONTROLLER, Host
from smmlab.hosts.shell import Session
from smmlab.hosts.ssh import SshTarget
from smmlab.modes import WEB_ROOT, Mode
from smmlab.results.inspections import store_inspection
from smmlab.results.scans import Depth, Scan
from smmlab.scan.scanner import Scanned, Scanner, Server
from smmlab.scan.target import Target, join_address, read_authorities
from smmlab.vm.site import read_placement

Address = tuple[str, int]


def scan_host(host: Host, run: str, depth: Depth) -> str:
    """Returns a summary, or raises once all is stored if a server or a real client failed."""
    try:
        deployment = read_deployment(host)
        if not deployment.modes:
            return "it has no servers"
        scanner = Scanner(host.lab.name, depth, read_authorities(authority_certificate(host.lab)))
        with machines_to_itself(host, Session(CONTROLLER)):
            scanned = _scan_modes(host, deployment, scanner)
    except LabError as error:
        names = {"target": host.name, "name": host.name, "host": host.name}
        cause = " ".join(str(error).splitlines())
        failure = Scanner(host.lab.name, depth, []).record(
            **names, emulated=host.is_vm, error=cause
        )
        store_inspection(host.lab, run, failure)
        raise
    for scan, raw in scanned:
        store_inspection(host.lab, run, scan, raw)
    grades = [f"{s.mode} {s.rating.grade if s.rating else 'no grade'}" for s, _ in scanned]
    summary = ", ".join([*grades, *(f"{name} not available" for name in deployment.unavailable)])
    if problems := [problem for scan, _ in scanned for problem in _problems(scan)]:
        raise LabError("\n".join([summary, *problems]))
    return summary


def _scan_modes(host: Host, deployment: Deployment, scanner: Scanner) -> list[Scanned]:
    emulated = is_emulated(host, read_facts(host.shell))
    page = host.shell.run(["sha256sum", f"{WEB_ROOT}/index.html"]).check().stdout.split()[0]
    with _routes(host, deployment.modes) as routes:
        servers = [
            Server(
                Target(f"{host.name}/{mode.name}", host.name.lower(), mode.port, routes[mode]),
                page,
                {
                    "host": host.name,
                    "mode": mode.name,
                    "program": mode.program,
                    "emulated": emulated,
                },
            )
            for mode in deployment.modes
        ]
        scanned = scanner.scan(servers)
    return [_explained(host, *pair) for pair in zip(deployment.modes, scanned, strict=True)]


def _explained(host: Host, mode: Mode, scanned: Scanned) -> Scanned:
    """Behind a forwarded port, a server that is stopped looks like one that hangs up."""
    try:
        state = unit_states(host, [mode.unit])[mode.unit] if scanned.scan.error else "active"
    except LabError:
        return scanned
    if state == "active":
        return scanned
    error = f"{scanned.scan.error}. {mode.unit} is {state}: `smmlab up` starts it"
    return scanned._replace(scan=scanned.scan.model_copy(update={"error": error}))


def _problems(scan: Scan) -> Iterator[str]:
    if scan.error:
        yield f"{scan.mode}: {scan.error}"
    for client in scan.clients_that("failed", "real"):
        yield f"{scan.mode}: {client.name} failed: {client.detail}"


@contextmanager
def _routes(host: Host, modes: Sequence[Mode]) -> Iterator[Mapping[Mode, Address | Path]]:
    endpoints = {mode: endpoint(host, mode) for mode in modes}
    machine = read_placement(host.lab, host.name).ssh if host.is_vm else None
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
        ssh, *arguments = machine.command()
        argv = [ssh, "-oControlPath=none", "-oExitOnForwardFailure=yes"]
        argv += [f"-L{s}:{join_address(*to)}" for s, to in zip(sockets, addresses, strict=True)]
        log, pipe = Path(scratch, "log"), subprocess.PIPE
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                [*argv, *arguments, "echo && cat"], stdin=pipe, stdout=pipe, stderr=errors, cwd=cwd
            ) as process,
        ):
            try:
                if not (process.stdout and process.stdout.read(1)):
                    said = log.read_text(errors="replace").strip()
                    raise HostLostError(f"cannot forward ports from {machine.name}: {said}")
                yield sockets
            finally:
                process.kill()
