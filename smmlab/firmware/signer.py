"""The firmware's signer as an object for the server, so that every wall holds the same code."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from smmlab.firmware.build_root import make, root_name, run_in_root
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.source_tree import source_folder, source_folders
from smmlab.firmware.sources import enclave_sources, fetch_source, source_pins

_OWN = ("firmware-builds", "enclave", "server")
_READ_OF_THE_FIRMWARE = ("Makefile", "freestanding", "long-mode")
# The firmware's Makefile insists on these, though the signer depends on none.
_UNUSED = ("BOARD=q35", f"BUILD_ID={'0' * 16}", "COREBOOT_DIR=none", "SEABIOS_DIR=none")


def signer_key(word_bits: int) -> str:
    recipe = [source_folder("firmware-builds") / name for name in _READ_OF_THE_FIRMWARE]
    pins = [source_pins()[name] for name in enclave_sources()]
    own = [source_folder("enclave"), source_folder("server/signer")]
    return content_key(word_bits, recipe, own, pins, root_name())


def build_signer(word_bits: int) -> Entry:
    """The entry holds signer.o. The firmware's compiler makes it, whatever a host's release is."""
    words = ["-f../server/signer/firmware.mk", "/out/signer.o", f"WORD_BITS={word_bits}"]
    return cached("signers", signer_key(word_bits), partial(_make, words))


def build_long_mode_signer() -> Entry:
    """The entry holds signer.bin, as a handler embeds it, and signer.elf with its source lines."""
    words = ["WIDE=/out", "/out/signer.bin", "WORD_BITS=64"]
    return cached("signers", f"{signer_key(64)}-long-mode", partial(_make, words))


def _make(arguments: Sequence[str], folder: Path, log: Path) -> None:
    outside = {name: fetch_source(name).path for name in enclave_sources()}
    words = ["-fMakefile", *arguments, *_UNUSED, "BUILD=/build", "OUT=/out"]
    words += [f"{name.upper()}_DIR=/src/{name}" for name in outside]
    command = make("/src/firmware-builds", *words)
    run_in_root(command, sources=source_folders(*_OWN) | outside, out=folder, log=log)
