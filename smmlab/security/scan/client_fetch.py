"""What the real clients' drivers share."""

import hashlib
import shutil
import socket
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.security.scan.front_page import FETCH_SECONDS, Page
from smmlab.security.scan.sandbox import AUTHORITIES, WORK, sandboxed

BROWSER_SECONDS = 120
BODY_FILE = "body"
_NSS_DATABASE = f"""
set -e
database=sql:$1
mkdir -p "$1"
shift
for file in {WORK}/{AUTHORITIES}/*.crt; do
  [ -e "$file" ] || break
  [ -e "${{database#sql:}}/cert9.db" ] || certutil -d "$database" -N --empty-password </dev/null
  certutil -d "$database" -A -t C,, -n "$file" -i "$file" </dev/null
done >&2
exec "$@"
"""


class CannotRunError(LabError):
    """The fault is the client's or the controller's, and says nothing about the server."""


@dataclass(frozen=True)
class Fetched:
    sha256: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, body: bytes) -> "Fetched":
        return cls(sha256=hashlib.sha256(body).hexdigest())


def authorities_file(work: Path) -> str | None:
    name = f"{AUTHORITIES}/all.pem"
    return f"{WORK}/{name}" if (work / name).exists() else None


def with_nss_database(folder: str, argv: Sequence[str], work: Path) -> list[str]:
    """Both browsers read the authorities that their user has added from such a database."""
    if authorities_file(work) and not shutil.which("certutil"):
        raise CannotRunError("it cannot be given the CA: apt-get install libnss3-tools")
    return ["sh", "-c", _NSS_DATABASE, "sh", folder, *argv]


def run_briefly(argv: Sequence[str], page: Page, work: Path) -> tuple[int | None, str]:
    """The status, or None if it ran out of time, and the output."""
    with sandboxed(argv, [page.target], work) as running:
        try:
            return running.process.wait(FETCH_SECONDS), running.output()
        except subprocess.TimeoutExpired:
            return None, f"no page came within {FETCH_SECONDS} s"


def download(argv: Sequence[str], page: Page, work: Path) -> Fetched:
    """For a command that writes the page to BODY_FILE."""
    body = work / BODY_FILE
    body.write_bytes(b"")
    status, said = run_briefly([*argv, page.url], page, work)
    if status == 0:
        return Fetched.of(body.read_bytes())
    causes = (line for line in said.splitlines() if line not in ("", f"{page.url}:"))
    return Fetched(error=next(causes, f"it exited with status {status}"))


def read_until(channel: socket.socket, pending: bytearray, done: Callable[[], bool]) -> None:
    while not done():
        if not (chunk := channel.recv(1 << 20)):
            raise ConnectionError("it has exited")
        pending += chunk
