"""Scanning the servers of one host: testssl.sh on each, then each real client on them all."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from cryptography import x509

from smmlab import __version__
from smmlab.firmware.testssl import VERSION, fetch_testssl
from smmlab.results.scans import ClientResult, Depth, Scan, ServerFacts
from smmlab.security.scan.clients import all_clients, not_run, try_client
from smmlab.security.scan.depths import CHECKS
from smmlab.security.scan.facts import read_facts
from smmlab.security.scan.forward_secrecy import without_forward_secrecy
from smmlab.security.scan.front_page import Page, front_page
from smmlab.security.scan.hsts import fetch_hsts
from smmlab.security.scan.rating import rate
from smmlab.security.scan.reachability import check_reachable
from smmlab.security.scan.target import ScanError, Target
from smmlab.security.scan.testssl import Testssl
from smmlab.security.scan.testssl_findings import Findings

Item = TypeVar("Item")
Product = TypeVar("Product")


class Scanned(NamedTuple):
    scan: Scan
    raw: str = ""


@dataclass(frozen=True)
class Server:
    target: Target
    page_sha256: str | None = None  # of its front page, where we can read that file
    labels: dict[str, Any] = field(default_factory=dict)  # more fields for its record


@dataclass(frozen=True)
class Scanner:
    lab_name: str
    depth: Depth
    authorities: Sequence[x509.Certificate]

    def scan(self, servers: Sequence[Server]) -> list[Scanned]:
        graded = _in_parallel(self.grade, servers)
        rated = [index for index, each in enumerate(graded) if each.scan.rating]
        tried = self.try_clients([servers[index] for index in rated])
        for index, real in zip(rated, tried, strict=True):
            scan, raw = graded[index]
            graded[index] = Scanned(scan.model_copy(update={"clients": real + scan.clients}), raw)
        return graded

    def grade(self, server: Server) -> Scanned:
        """Scans one server, but runs no real client."""
        checks, raw = CHECKS[self.depth], ""
        names = {"target": server.target.label, "name": server.target.name, **server.labels}
        try:
            target = check_reachable(server.target)
            testssl = Testssl(fetch_testssl().path)
            # Before testssl.sh, whose watch then tells if the server was lost meanwhile.
            hsts = fetch_hsts(target)
            raw = testssl.run(target, self.authorities, checks)
            findings = Findings(raw)
            mapping = (testssl.data / "cipher-mapping.txt").read_text()
            trusted = self.authorities or testssl.public_authorities()
            facts = read_facts(findings, target.name, mapping, trusted)
            exposed = without_forward_secrecy(target, facts.suites, testssl.all_clients, mapping)
            facts = facts.model_copy(
                update={
                    "hsts_status": hsts.status,
                    "hsts_seconds": hsts.seconds,
                    "hsts_error": hsts.error,
                    "browsers_without_forward_secrecy": exposed,
                }
            )
            clients = [
                client.result(findings.text(f"clientsimulation-{client.id}"), facts)
                for client in testssl.clients(checks)
            ]
        except ScanError as error:
            return Scanned(self.record(**names, error=str(error)), raw)
        left_out = [*checks.left_out, *_inconclusive(facts)]
        if (known := len(testssl.all_clients)) > len(clients):
            left_out.append(f"{known - len(clients)} of the {known} simulated clients")
        found = {"facts": facts, "rating": rate(facts), "clients": clients}
        return Scanned(self.record(**names, **found, not_checked=left_out), raw)

    def try_clients(self, servers: Sequence[Server]) -> list[list[ClientResult]]:
        """Returns a list for each server, with a result from each client."""
        clients = all_clients()
        results: dict[Target, list[ClientResult]] = {}
        pages = []
        for server in servers:
            try:
                pages.append(_page(server))
            except ScanError as error:
                why = f"there is no page to fetch: {error}"
                results[server.target] = [not_run(client, why) for client in clients]
        if pages:
            by_client = _in_parallel(lambda c: try_client(c, pages, self.authorities), clients)
            for page, *tried in zip(pages, *by_client, strict=True):
                results[page.target] = tried
        return [results[server.target] for server in servers]

    def record(self, **fields: Any) -> Scan:
        return Scan(
            time=datetime.now(UTC),
            lab=self.lab_name,
            smmlab=__version__,
            depth=self.depth,
            scanner=f"testssl.sh {VERSION}",
            **fields,
        )


def _page(server: Server) -> Page:
    if server.page_sha256:
        return Page(server.target, "/", server.page_sha256)
    return front_page(server.target)


def _inconclusive(facts: ServerFacts) -> Iterator[str]:
    if facts.hsts_seconds is None:
        yield "HSTS: the server did not answer in HTTP"
    uses_dh = any(suite.key_exchange == "DH" for suite in facts.suites)
    if uses_dh and all(group.elliptic for group in facts.negotiated_groups):
        yield "the size of the DH group: testssl.sh could not read it"
    for name, vulnerable in facts.vulnerable.items():
        if vulnerable is None:
            yield f"{name}: the test was inconclusive"


def _in_parallel(job: Callable[[Item], Product], items: Sequence[Item]) -> list[Product]:
    """testssl.sh mostly sleeps, so a job that is left for a second round would run nearly idle."""
    if len(items) == 1:
        return [job(items[0])]  # in this thread, where an interrupt stops it at once
    with ThreadPoolExecutor(max_workers=4 * len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(job, items))
