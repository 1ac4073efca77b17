"""The files that add the enclave to a coreboot tree: the glue, and the enclave compiled."""

import shutil
from pathlib import Path

from smmlab.firmware.build_root import make, root_name, run_in_root
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.source_tree import source_folder, source_folders
from smmlab.firmware.sources import enclave_sources, fetch_source, source_pins

_OWN = ("firmware-builds", "enclave")
# Only what is read goes into a build's id, as a new id costs a laptop a flash.
_READ = (
    "Makefile",
    "freestanding",
    "glue",
    "check-stack.py",
    "indirect-calls.toml",
    "laptop/flash-lock",
    "laptop/flash-lock.mk",
    "libreboot/additions.mk",
    "libreboot/coreboot.defconfig",
)
_NO_ID = "0" * 16


def additions_key(word_bits: int) -> str:
    read = [*_READ, "long-mode"] if word_bits == 64 else _READ
    recipe = {name: source_folder("firmware-builds") / name for name in read}
    pins = [source_pins()[name] for name in enclave_sources()]
    return content_key(recipe, source_folder("enclave"), pins, root_name())


def build_additions(word_bits: int) -> Entry:
    def build(folder: Path, log: Path) -> None:
        outside = {name: fetch_source(name).path for name in source_pins()}
        words = ["-flibreboot/additions.mk", "added-files", "BUILD=/build", "OUT=/out"]
        # The Makefile wants a board and an id, though these files depend on neither.
        words += ["BOARD=q35", f"BUILD_ID={_NO_ID}", f"WORD_BITS={word_bits}"]
        words += [f"{name.upper()}_DIR=/src/{name}" for name in outside]
        command = make("/src/firmware-builds", *words)
        run_in_root(command, sources=source_folders(*_OWN) | outside, out=folder, log=log)

    return cached("additions", additions_key(word_bits), build)


def copy_additions(folder: Path, build_id: str, word_bits: int) -> None:
    shutil.copytree(build_additions(word_bits).path, folder)
    identity = folder / "src/drivers/smmlab/identity"
    identity.write_text(identity.read_text().replace(f"build_id={_NO_ID}", f"build_id={build_id}"))
