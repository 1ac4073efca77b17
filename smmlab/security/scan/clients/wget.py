from collections.abc import Sequence
from pathlib import Path

from smmlab.security.scan.client_fetch import BODY_FILE, Fetched, authorities_file, download
from smmlab.security.scan.front_page import Page

NAME = "wget"
PROGRAMS = ("wget",)
PACKAGE = "wget"


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    argv = [program, "--no-config", "--no-verbose", "--tries=1", "--max-redirect=0"]
    argv += [f"--output-document={BODY_FILE}"]
    if trusted := authorities_file(work):
        argv += [f"--ca-certificate={trusted}", f"--ca-directory={Path(trusted).parent}"]
    return [download(argv, page, work) for page in pages]
