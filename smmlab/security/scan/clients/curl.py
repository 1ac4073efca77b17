from collections.abc import Sequence
from pathlib import Path

from smmlab.security.scan.client_fetch import BODY_FILE, Fetched, authorities_file, download
from smmlab.security.scan.front_page import LARGEST_BYTES, Page

NAME = "curl"
PROGRAMS = ("curl",)
PACKAGE = "curl"


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    argv = [program, "--disable", "--silent", "--show-error", "--fail", "--globoff"]
    argv += ["--max-filesize", str(LARGEST_BYTES), "--output", BODY_FILE]
    if trusted := authorities_file(work):
        argv += ["--cacert", trusted, "--capath", "/nonexistent"]
    return [download(argv, page, work) for page in pages]
