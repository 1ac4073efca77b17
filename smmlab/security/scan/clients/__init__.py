"""Real clients. Each module here defines NAME, PROGRAMS, PACKAGE and fetch()."""

import importlib
import pkgutil
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from cryptography import x509

from smmlab.results.scans import ClientResult
from smmlab.security.scan.client_fetch import CannotRunError, Fetched, run_briefly
from smmlab.security.scan.front_page import Page
from smmlab.security.scan.sandbox import work_folder


class Client(Protocol):
    NAME: str
    PROGRAMS: Sequence[str]
    PACKAGE: str

    def fetch(self, program: str, pages: Sequence[Page], work: Path) -> list[Fetched]: ...


def all_clients() -> list[Client]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [cast(Client, importlib.import_module(f"{__name__}.{name}")) for name in names]


def not_run(client: Client, why: str) -> ClientResult:
    return ClientResult(name=client.NAME, kind="real", result="not run", detail=why)


def try_client(
    client: Client, pages: Sequence[Page], authorities: Sequence[x509.Certificate]
) -> list[ClientResult]:
    """A result for each page. With no authorities, the client trusts those that it ships with."""
    program = next(filter(None, map(shutil.which, client.PROGRAMS)), None)
    if program is None:
        return [not_run(client, f"not installed: apt-get install {client.PACKAGE}")] * len(pages)
    try:
        with work_folder(authorities) as work:
            status, said = run_briefly([program, "--version"], pages[0], work)
            version = re.search(r"(?m)^[A-Za-z ]+ (\d+\.\S+)", said)
            if status != 0 or not version:
                raise CannotRunError(f"{program} does not start: {said.strip()[-200:]}")
            fetched = client.fetch(program, pages, work)
    except CannotRunError as error:
        return [not_run(client, str(error))] * len(pages)
    return [_judge(client, version[1], *pair) for pair in zip(pages, fetched, strict=True)]


def _judge(client: Client, version: str, page: Page, fetched: Fetched) -> ClientResult:
    fault, matches = fetched.error, fetched.sha256 == page.sha256
    if fault is None and not matches and page.sha256 and not page.has_changed():
        fault = f"wrong body: its SHA-256 is {fetched.sha256}, not {page.sha256}"
    body = "body matches" if matches else "body not compared, as it changes between requests"
    return ClientResult(
        name=client.NAME,
        kind="real",
        result="passed" if fault is None else "failed",
        detail=f"certificate verified, {body}" if fault is None else fault,
        version=version,
    )
