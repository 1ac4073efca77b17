"""The server's programs, built for a host's Debian release."""

from pathlib import Path

from smmlab.firmware.build_root import make, root_name, run_in_root
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.signer import build_signer, signer_key
from smmlab.firmware.source_tree import source_folders
from smmlab.firmware.sources import enclave_sources, fetch_source

_OWN = ("server", "instruments", "enclave")
USUAL_WORD_BITS = 64


def server_build_name(release: str, word_bits: int = USUAL_WORD_BITS) -> str:
    key = content_key(source_folders(*_OWN), "stripped", signer_key(word_bits), root_name(release))
    return f"{release}-{key}"


def build_server(release: str, word_bits: int = USUAL_WORD_BITS) -> Entry:
    """The entry holds the programs, and its name identifies the build."""

    def build(folder: Path, log: Path) -> None:
        sources = source_folders(*_OWN)
        sources |= {name: fetch_source(name).path for name in enclave_sources()}
        sources["signer"] = build_signer(word_bits).path
        inputs = [f"{name.upper()}_DIR=/src/{name}" for name in enclave_sources()]
        inputs += ["SIGNER=/src/signer/signer.o", f"WORD_BITS={word_bits}"]
        # Debugging information would be four fifths of what an emulated host must take in.
        command = make("/src/server", "BUILD=/out", "LDFLAGS=-Wl,--strip-debug", *inputs)
        run_in_root(command, sources=sources, out=folder, log=log, release=release)

    return cached("servers", server_build_name(release, word_bits), build)


def programs(build: Path) -> list[Path]:
    """The executables, and the provider's module."""
    return sorted(path for path in build.glob("smmlab-*") if path.is_file())
