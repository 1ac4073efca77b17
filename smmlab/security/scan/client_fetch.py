"""What the real clients' drivers share."""

import hashlib
import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.security.scan.front_page import FETCH_SECONDS, LARGEST_BYTES, Page
from smmlab.security.scan.sandbox import AUTHORITIES, WORK, sandboxed

_BROWSER_START_SECONDS = 120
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


def authorities_file(work: Path) -> str | None:
    name = f"{AUTHORITIES}/all.pem"
    return f"{WORK}/{name}" if (work / name).exists() else None


def run_briefly(argv: Sequence[str], page: Page, work: Path) -> tuple[int | None, str]:
    """Returns the exit status, which is None if time ran out, and the output."""
    with sandboxed(argv, [page.target], work) as running:
        try:
            return running.process.wait(FETCH_SECONDS), running.output()
        except subprocess.TimeoutExpired:
            return None, f"no page came within {FETCH_SECONDS} s"


def download(argv: Sequence[str], page: Page, work: Path) -> Fetched:
    """Runs a command that writes the page to BODY_FILE."""
    body = work / BODY_FILE
    body.write_bytes(b"")
    status, said = run_briefly([*argv, page.url], page, work)
    if status == 0:
        return Fetched(sha256=hashlib.sha256(body.read_bytes()).hexdigest())
    causes = (line for line in said.splitlines() if line not in ("", f"{page.url}:"))
    return Fetched(error=next(causes, f"it exited with status {status}"))


def browser_script(pages: Sequence[Page]) -> str:
    """Returns JavaScript that defines fetchPages(report). The caller must add causeOf(url)."""
    urls = [page.url for page in pages]
    constants = json.dumps([urls, FETCH_SECONDS, LARGEST_BYTES])
    script = Path(__file__).with_name("browser_fetch.js").read_text()
    return f"const [URLS, SECONDS, LARGEST_BYTES] = {constants};\n{script}"


def run_browser(
    argv: Sequence[str], nss_folder: str, pages: Sequence[Page], work: Path
) -> list[Fetched]:
    """Both browsers read the authorities that their user has added from an NSS database."""
    if authorities_file(work) and not shutil.which("certutil"):
        raise CannotRunError("it cannot be given the CA: apt-get install libnss3-tools")
    argv = ["sh", "-c", _NSS_DATABASE, "sh", nss_folder, *argv]
    with sandboxed(argv, [page.target for page in pages], work) as running:
        with suppress(subprocess.TimeoutExpired):
            running.process.wait(_BROWSER_START_SECONDS + FETCH_SECONDS * len(pages))
        if "fetching pages" not in running.output():
            raise CannotRunError(f"it did not start: {running.last_lines()}")
        reports = re.findall(r"fetched: (\{.*?\})", running.output())
    fetched = [Fetched(**json.loads(report)) for report in reports]
    unfinished = Fetched(error="no page came: the browser exited or hung")
    return fetched + [unfinished for _ in pages[len(fetched) :]]
