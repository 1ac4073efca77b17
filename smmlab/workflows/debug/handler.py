"""Which SMI handler a VM runs, and where. Its console says, so a guest that hangs will do."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from smmlab.core.boards import find_board
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.firmware.cache import entries_folder
from smmlab.firmware.coreboot import coreboot_build_id
from smmlab.firmware.manifests import find_handler_elf, find_manifest
from smmlab.firmware.rom.image import features_of
from smmlab.firmware.source_tree import use_source_tree
from smmlab.hosts.vm.qemu import CONSOLE_LOG

_BOOT = re.compile(r"coreboot-smmlab-([0-9a-f]{16}) .* bootblock starting")
_FIRST_SMBASE = re.compile(r"perm_smbase (0x[0-9a-f]+), cpu = 0\b")
# coreboot's smm_module_loader.c puts the first CPU's segment directly below the handler.
_SEGMENT_BYTES = 0x10000


@dataclass(frozen=True)
class RunningHandler:
    build_id: str
    address: int
    elf: bytes
    manifest: dict[str, Any]

    @cached_property
    def code(self) -> bytes:
        """It begins at `address`, and includes the constants."""
        text = ELFFile(io.BytesIO(self.elf)).get_section_by_name(".text")
        assert text
        return text.data()

    def source_tree(self) -> Path | None:
        """The shipped sources or a variant's, whichever would give this build as they are now."""
        board, flavour = find_board(self.manifest["board"]), self.manifest["flavour"] or ""
        size, bits = self.manifest["size_mib"], self.manifest["word_bits"]
        features = features_of(self.manifest.get("config", {}))
        variants = filter(Path.is_dir, entries_folder("variants").glob("[!.]*"))
        for tree in (ASSETS, *variants):
            with use_source_tree(tree):
                if self.build_id == coreboot_build_id(
                    board, size, flavour, bits, features=features
                ):
                    return tree
        return None


def running_handler(lab: Lab, host: str) -> RunningHandler:
    log = lab.host_state(host) / CONSOLE_LOG
    _, *boots = _BOOT.split(log.read_text(errors="replace"))
    if not boots:
        raise UsageError(
            f"{host} runs stock firmware, or other firmware that has no enclave. "
            "With firmware_source=coreboot, `smmlab up` flashes the lab's"
        )
    build_id, last_boot = boots[-2:]
    elf, manifest = find_handler_elf(lab, build_id), find_manifest(lab, build_id)
    if not (elf and manifest):
        raise UsageError(
            f"{host} runs build {build_id}, whose smm.elf is not in {lab.firmware}. Put the "
            "folder of that build there, or flash the lab's own with `smmlab up --no-run`"
        )
    smbase = _FIRST_SMBASE.search(last_boot)
    if smbase is None:
        raise UsageError(
            f"{log} does not say where the handler is. The firmware has not loaded it, "
            "or its console's log level is below 6"
        )
    return RunningHandler(build_id, int(smbase[1], 16) + _SEGMENT_BYTES, elf, manifest)
