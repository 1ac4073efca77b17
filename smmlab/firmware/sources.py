"""Pinned third-party source. `python3 -m smmlab.firmware.sources NAME` prints its folder.

Makefiles call this with the system's Python, so it needs only the standard library.
"""

import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import sha256_of
from smmlab.core.process import run_program
from smmlab.firmware.apt import PINNED_RELEASE, PrivateApt, source_lines
from smmlab.firmware.cache import Entry, cached
from smmlab.firmware.source_tree import source_folder

FIRMWARE_SOURCES = ("coreboot", "seabios")


def source_pins() -> dict[str, dict[str, str]]:
    return tomllib.loads((source_folder("firmware-builds") / "sources.toml").read_text())


def enclave_sources() -> list[str]:
    """A variant's tree may have other libraries than the shipped one."""
    return [name for name in source_pins() if name not in FIRMWARE_SOURCES]


def fetch_source(name: str, *, check: bool = True) -> Entry:
    pin = source_pins()[name]
    build = partial(unpack_source, pin, pin.get("release", PINNED_RELEASE))
    return cached("sources", f"{name}-{pin['sha256'][:16]}", build, check=check)


def unpack_source(pin: dict[str, str], release: str, folder: Path, log: Path) -> None:
    """Only the original tarball is fetched, so any revision of Debian's package will do."""
    with tempfile.TemporaryDirectory(prefix="smmlab-source-") as scratch:
        downloads = Path(scratch)
        apt = PrivateApt(downloads / "apt", source_lines(release, "deb-src", security=False), log)
        fetch = ["source", "--download-only", "--tar-only", "--only-source", pin["package"]]
        apt.run(*fetch, cwd=downloads)
        tarball = pinned_tarball(downloads, pin)
        unpack = ["tar", "--extract", "--no-same-owner", "--strip-components=1"]
        only = ["--wildcards", f"*/{pin['only']}"] if "only" in pin else []
        run_program([*unpack, "--file", tarball, *only], cwd=folder, log=log)


def pinned_tarball(downloads: Path, pin: dict[str, str]) -> Path:
    hashes = {path: sha256_of(path) for path in sorted(downloads.glob("*.orig.tar.*"))}
    for path, digest in hashes.items():
        if digest == pin["sha256"]:
            return path
    served = ", ".join(f"{path.name} ({digest})" for path, digest in hashes.items())
    raise LabError(
        f"{pin['package']} {pin['version']} must have SHA-256 {pin['sha256']}, but the mirror "
        f"served {served or 'no tarball'}. Try another mirror through SMMLAB_MIRROR"
    )


if __name__ == "__main__":
    try:
        print(fetch_source(sys.argv[1]).path)
    except LabError as error:
        sys.exit(str(error))
