"""Scanning every mode on one of the lab's hosts."""

from collections.abc import Iterator

from smmlab.core.errors import LabError
from smmlab.core.modes import WEB_ROOT, Mode
from smmlab.core.places import CONTROLLER
from smmlab.hosts.deployed import Deployment, read_deployment
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import lock_host_machines
from smmlab.hosts.provenance import machine_fields, running_build
from smmlab.hosts.shell import Session
from smmlab.provision.deploy.authority import authority_certificate
from smmlab.provision.deploy.certificates import has_certificate_out_of_date
from smmlab.provision.deploy.routes import routes_to
from smmlab.provision.deploy.services import serve, unit_states
from smmlab.results.inspections import store_inspection
from smmlab.results.scans import Depth, Scan
from smmlab.security.scan.scanner import Scanned, Scanner, Server
from smmlab.security.scan.target import Target, read_authorities


def scan_host(host: Host, run: str, depth: Depth) -> str:
    """Returns a summary, or raises once all is stored if a server or a real client failed."""
    try:
        deployment = read_deployment(host)
        if not deployment.modes:
            return "it has no servers"
        with lock_host_machines(host, Session(CONTROLLER)):
            if has_certificate_out_of_date(host, deployment.modes):
                host.say("renewing certificates that are out of date")
                serve(host)
            authorities = read_authorities(authority_certificate(host.lab))
            scanned = _scan_modes(host, deployment, Scanner(host.lab.name, depth, authorities))
    except LabError as error:
        names = {"target": host.name, "name": host.name, "host": host.name}
        cause = " ".join(str(error).splitlines())
        failure = Scanner(host.lab.name, depth, []).record(
            **names, **machine_fields(host), error=cause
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
    facts = read_facts(host.shell)
    machine, build = machine_fields(host, facts), running_build(host, facts, deployment)
    page = host.shell.run(["sha256sum", f"{WEB_ROOT}/index.html"]).check().stdout.split()[0]
    with routes_to(host, deployment.modes) as routes:
        servers = [
            Server(
                Target(f"{host.name}/{mode.name}", host.name.lower(), mode.port, routes[mode]),
                page,
                {
                    "host": host.name,
                    "mode": mode.name,
                    "program": mode.program,
                    **machine,
                    "build": build,
                },
            )
            for mode in deployment.modes
        ]
        scanned = scanner.scan(servers)
    return [_with_unit_state(host, *pair) for pair in zip(deployment.modes, scanned, strict=True)]


def _with_unit_state(host: Host, mode: Mode, scanned: Scanned) -> Scanned:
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
