"""Running testssl.sh on one server."""

import shutil
import subprocess
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cryptography import x509

from smmlab.hosts.vm.network import LOOPBACK
from smmlab.provision.deploy.routes import TIMEOUT_SECONDS, join_address
from smmlab.security.scan.depths import Checks
from smmlab.security.scan.reachability import check_reachable
from smmlab.security.scan.sandbox import AUTHORITIES, WORK, SandboxedProcess, sandboxed, work_folder
from smmlab.security.scan.simulated_clients import SimulatedClient, read_clients
from smmlab.security.scan.target import ScanError, Target, as_ip, read_authorities

_WATCH_SECONDS = 10
_ROOT = "/testssl"
_ENVIRONMENT = {
    "TESTSSL_INSTALL_DIR": _ROOT,
    "CA_BUNDLES_PATH": f"{WORK}/{AUTHORITIES}",
    "ALL_CLIENTS": "true",  # all of the list that we give it
    # Or each of its 140 starts of openssl parses the system's authorities, which it never uses.
    "SSL_CERT_FILE": "/dev/null",
    "NO_ENGINE": "true",
    "HEADER_MAXSLEEP": "15",  # a busy emulated server must not be taken for one without HTTP
    "MAX_WAITSOCK": str(TIMEOUT_SECONDS),  # nor for one without the protocol that was asked for
}


@dataclass(frozen=True)
class Testssl:
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "etc"

    @cached_property
    def all_clients(self) -> list[SimulatedClient]:
        return read_clients((self.data / "client-simulation.txt").read_text())

    def public_authorities(self) -> list[x509.Certificate]:
        with warnings.catch_warnings(action="ignore"):  # some old roots have a serial number of 0
            return read_authorities(self.data / "Mozilla.pem")

    def clients(self, checks: Checks) -> list[SimulatedClient]:
        return [c for c in self.all_clients if checks.clients is None or c.id in checks.clients]

    def run(self, target: Target, authorities: Sequence[x509.Certificate], checks: Checks) -> str:
        """Returns its findings. With no authorities, it trusts its copy of Mozilla's."""
        with work_folder(authorities) as work:
            if not authorities:
                shutil.copy(self.data / "Mozilla.pem", work / AUTHORITIES)
            # It refuses to start without a DNS tool, even when told to use none.
            (work / "bin").mkdir()
            (work / "bin" / "host").symlink_to("/bin/false")
            (work / "clients").write_text("".join(each.source for each in self.clients(checks)))
            files = {
                _ROOT: self.root,
                f"{_ROOT}/etc/client-simulation.txt": work / "clients",
            }
            argv = _command(target, checks)
            with sandboxed(argv, [target], work, environment=_ENVIRONMENT, files=files) as running:
                _watch(running, target, checks.deadline_seconds)
                if not (work / "findings").is_file():
                    raise ScanError(f"testssl.sh did not start: {running.last_lines()}")
            return (work / "findings").read_text(errors="replace")


def _command(target: Target, checks: Checks) -> list[str]:
    argv = ["bash", f"{_ROOT}/testssl.sh", "--nodns", "none", "--warnings", "batch"]
    argv += ["--color", "0", "--disable-rating", "--jsonfile", f"{WORK}/findings", *checks.options]
    if (address := as_ip(target.name)) is None:
        argv += ["--ip", LOOPBACK]
    elif address.version == 6:
        argv += ["-6", "--ip", target.name]
    return [*argv, f"https://{join_address(target.name, target.port)}"]


def _watch(running: SandboxedProcess, target: Target, seconds: float) -> None:
    """To testssl.sh, a server that has died is one that offers nothing weak."""
    deadline = time.monotonic() + seconds
    while running.process.returncode is None:
        try:
            running.process.wait(_WATCH_SECONDS)
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                raise ScanError(f"testssl.sh did not finish within {seconds:.0f} s") from None
        try:
            check_reachable(target)
        except ScanError as error:
            raise ScanError(f"the server was lost during the scan: {error}") from None
        if running.failures:
            raise ScanError(f"a connection failed during the scan: {running.failures[0]}")
