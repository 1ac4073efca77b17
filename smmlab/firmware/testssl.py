"""testssl.sh, from the original tarball of Debian's source package."""

from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.firmware.cache import Entry, cached
from smmlab.firmware.sources import unpack_source

VERSION = "3.2.1"
PIN = {
    "package": "testssl.sh",
    "version": f"{VERSION}+dfsg",
    "sha256": "d61917ee944a3c96b3b4c585a04008af239669852e58a74ab8c2e6c534dd5a4e",
}
# Debian 12's own, 3.0, is too old. The first has the smaller index, and the second will last.
_RELEASES = ("bookworm-backports", "trixie")


def fetch_testssl() -> Entry:
    return cached("sources", f"testssl-{PIN['sha256'][:16]}", _unpack_any)


def _unpack_any(folder: Path, log: Path) -> None:
    causes = []
    for release in _RELEASES:
        try:
            return unpack_source(PIN, release, folder, log)
        except LabError as error:
            causes.append(f"From {release}: {error}")
    raise UsageError("\n".join([f"could not get testssl.sh {VERSION}.", *causes]))
