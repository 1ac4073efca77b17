"""What a build must show before it may leave the cache. Each fault completes "the ROM ..."."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import LabError
from smmlab.firmware.rom.board_checks import MICROCODE_FILE, capacity, faults
from smmlab.firmware.rom.handler import Handler, find_handler
from smmlab.firmware.rom.image import MIB, Image, parse_settings
from smmlab.firmware.rom.microcode import Update, microcode_updates
from smmlab.firmware.rom.protections import protections

# i945 and GM45 set this size in their code. Other chipsets have the option SMM_TSEG_SIZE.
_USUAL_TSEG = 2 * MIB
# Below the handler, the loader keeps a segment for the CPUs' entry points and saved states.
_ENTRY_SEGMENT = 0x10000
LEAST_STACK = 0x8000


@dataclass(frozen=True)
class Build:
    image: Image
    config: dict[str, str]
    handler_elf: bytes

    @cached_property
    def ramstage(self) -> bytes:
        stages = (file for name, file in self.image.files.items() if name.endswith("/ramstage"))
        return next((stage.content() for stage in stages), b"")

    @cached_property
    def handler(self) -> Handler | None:
        return find_handler(self.ramstage)

    @cached_property
    def microcode(self) -> list[Update]:
        file = self.image.files.get(MICROCODE_FILE)
        return microcode_updates(file.content()) if file else []

    @property
    def stack_size(self) -> int:
        return self._number("SMM_MODULE_STACK_SIZE")

    @property
    def handler_limit(self) -> int:
        """What the loader leaves of TSEG. coreboot builds a larger handler, and fails at boot."""
        tseg = self._number("SMM_TSEG_SIZE") or _USUAL_TSEG
        reserved = self._number("SMM_RESERVED_SIZE") + self._number("IED_REGION_SIZE")
        return tseg - reserved - _ENTRY_SEGMENT - self._number("MAX_CPUS") * self.stack_size

    def _number(self, option: str) -> int:
        try:
            return int(self.config.get(option, ""), 0)
        except ValueError:
            return 0


def inspect_build(folder: Path, board: Board, size_mib: int) -> dict[str, object]:
    """What was found, for the manifest. A failure names every fault."""
    build = Build(
        Image((folder / "coreboot.rom").read_bytes()),
        parse_settings((folder / "config").read_text(errors="replace")),
        (folder / "smm.elf").read_bytes(),
    )
    found = [
        *faults(build.image, board),
        *_size_faults(build.image, size_mib),
        *_enclave_faults(build),
        *_config_faults(build),
        *_microcode_faults(build, board),
    ]
    if found:
        listed = "".join(f"\n  it {fault}" for fault in found)
        raise LabError(f"the ROM in {folder} failed its inspection, so it is not used:{listed}")
    return _findings(build)


def _size_faults(image: Image, size_mib: int) -> Iterator[str]:
    if len(image.data) != size_mib * MIB:
        yield f"is {capacity(len(image.data))}, and {size_mib} MiB was asked for"


def _enclave_faults(build: Build) -> Iterator[str]:
    build_id, source_hash = build.image.build_id or "", build.image.enclave_hash or ""
    if not re.fullmatch(r"[0-9a-f]{16} [0-9a-f]{64}", f"{build_id} {source_hash}"):
        yield "does not name its build and its enclave in the CBFS file smmlab"
        return
    if f"smmlab-{build_id}".encode() not in build.ramstage:
        yield f"would not report smmlab-{build_id} as its SMBIOS version"
    if build.handler is None:
        yield "has no SMI handler with the enclave in its ramstage"
        return
    if bytes.fromhex(source_hash) not in build.handler.program:
        yield f"has an SMI handler without the enclave of source hash {source_hash}"
    if build.handler.size > (limit := build.handler_limit):
        yield f"has an SMI handler of {build.handler.size} bytes; SMRAM has room for {limit}"
    if build.handler.program not in build.handler_elf:
        yield "has an SMI handler that is not the one in smm.elf"


def _config_faults(build: Build) -> Iterator[str]:
    config = build.config
    if differing := [name for name, v in build.image.config.items() if config.get(name) != v]:
        yield f"was not built from the config beside it, which differs in {', '.join(differing)}"
    if config.get("SMM_TSEG") != "y":
        yield "does not keep SMRAM in TSEG"
    if build.stack_size < LEAST_STACK:
        yield f"has an SMM stack of {build.stack_size} bytes; the enclave needs {LEAST_STACK}"
    if config.get("BOOTMEDIA_SPI_LOCK_PERMANENT") == "y":
        yield "would lock the flash chip for good"


def _microcode_faults(build: Build, board: Board) -> Iterator[str]:
    if damaged := [update.cpu for update in build.microcode if not update.intact]:
        yield f"has damaged microcode for {', '.join(damaged)}"
    models = {update.cpu.rpartition("-")[0] for update in build.microcode if update.intact}
    if missing := [model for model in board.microcode if model not in models]:
        yield f"has no microcode for CPUs of family and model {', '.join(missing)}"


def _findings(build: Build) -> dict[str, object]:
    has = protections(build.image, build.ramstage)
    descriptor = build.image.descriptor
    regions = descriptor.regions if descriptor else {}
    return {
        "handler_bytes": build.handler and build.handler.size,
        "smm_stack_bytes": build.stack_size,
        "tseg": build.config.get("SMM_TSEG") == "y",
        "protections": [name for name in has if has[name]],
        "lacks": [name for name in has if not has[name]],
        "both_bootblocks": build.image.has_both_bootblocks,
        "regions": {name: [span.start, span.stop] for name, span in regions.items()},
        "microcode": [
            {"cpu": update.cpu, "platforms": update.platforms, "revision": update.revision}
            for update in build.microcode
        ],
    }
