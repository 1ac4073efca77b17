"""A board's firmware: built in the cache, inspected, and copied to the lab with its manifest."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from smmlab.core.boards import Board
from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import locked, sha256_of, write_atomically, write_json
from smmlab.core.places import Lab, cache_dir
from smmlab.firmware.cache import Entry
from smmlab.firmware.coreboot import build_coreboot, coreboot_build_id
from smmlab.firmware.inspection import inspect_build
from smmlab.firmware.libreboot import build_libreboot, libreboot_build_id
from smmlab.firmware.libreboot.release import pinned_release
from smmlab.firmware.manifests import REINSTALL, read_manifest
from smmlab.firmware.rom.image import MIB, Image
from smmlab.firmware.rom.measurements import measurements

MANIFEST_FORMAT = 1
BUILT_SOURCES = ("coreboot", "libreboot")
_PRODUCTS = ("coreboot.rom", "config", "smm.elf")


@dataclass(frozen=True)
class Firmware:
    rom: Path
    build_id: str
    changed: bool


@dataclass(frozen=True)
class RomChoices:
    """Everything that a user can choose about a build."""

    board: Board
    size_mib: int
    source: str
    flavour: str
    word_bits: int
    lock: bool
    features: tuple[str, ...] = ()
    variant: str = ""

    def folder(self, lab: Lab) -> Path:
        """Named by the board, and by each choice that is not the usual one."""
        parts = {
            self.board.name: True,
            self.source: self.source != "coreboot",
            f"{self.size_mib}mb": self.size_mib != self.board.sizes_mib[0],
            f"{self.word_bits}bit": self.word_bits != self.board.word_bits,
            "writable": self.board.can_lock_flash and not self.lock,
            **{feature.lower().replace("_", "-"): True for feature in self.features},
            f"variant-{self.variant}": bool(self.variant),
        }
        names = [name for name, is_named in parts.items() if is_named]
        return lab.firmware / "-".join([*names, self.flavour] if self.flavour else names)

    def build_ids(self, lab: Lab) -> list[str]:
        """The ids that a build would get now. Libreboot's differ between git and an archive."""
        board, size, bits = self.board, self.size_mib, self.word_bits
        if self.source == "coreboot":
            return [
                coreboot_build_id(board, size, self.flavour, bits, (), self.lock, self.features)
            ]
        release = pinned_release()
        target = release.targets.get(board.name, {}).get(size, "")
        identities = [{"commit": release.commit}]
        # Only its manifest tells which archive a Libreboot came from.
        manifest = _read_manifest(replace(self, flavour="").folder(lab))
        if archive := manifest.get("sources", {}).get("lbmk", {}).get("archive_sha256"):
            identities.insert(0, {"archive_sha256": archive})
        return [libreboot_build_id(target, identity, bits, self.lock) for identity in identities]


def install_firmware(lab: Lab, choices: RomChoices, lbmk: str) -> Firmware:
    board, size, bits, lock = choices.board, choices.size_mib, choices.word_bits, choices.lock
    if choices.source == "libreboot":
        entry = build_libreboot(board, size, locate_lbmk(lbmk, lab.root), bits, lock)
    else:
        entry = build_coreboot(board, size, choices.flavour, bits, (), lock, choices.features)
    manifest, folder = _manifest(entry, board, size, choices.source), choices.folder(lab)
    # Hosts that share a board install it at the same time.
    with locked(cache_dir() / "locks" / "firmware"):
        changes = [write_atomically(folder / n, (entry.path / n).read_bytes()) for n in _PRODUCTS]
        changes.append(write_json(folder / "manifest.json", manifest))
    return Firmware(folder / "coreboot.rom", str(manifest["build_id"]), any(changes))


def installed_firmware(lab: Lab, choices: RomChoices) -> Firmware | None:
    folder = choices.folder(lab)
    manifest, rom = _read_manifest(folder), folder / "coreboot.rom"
    if manifest.get("build_id") not in choices.build_ids(lab):
        return None
    if not rom.is_file() or sha256_of(rom) != manifest.get("sha256"):
        return None
    return Firmware(rom, manifest["build_id"], changed=False)


def check_against_manifest(path: Path, rom: Image) -> None:
    """A user may name a lab's copy of a build, which no step has just compared with the cache."""
    if path.name != "coreboot.rom":
        return
    manifest = _read_manifest(path.parent)
    if "build_id" in manifest and manifest.get("sha256") != rom.sha256:
        raise LabError(
            f"{path} is damaged or was edited: it differs from the manifest beside it. "
            f"{REINSTALL}. Give a ROM that you edited another name"
        )


def is_from_this_source(lab: Lab, board: Board, rom: Image) -> bool:
    """Whether this smmlab would give the ROM its build id, which is a hash of all its inputs."""
    size, bits = len(rom.data) // MIB, rom.word_bits or board.word_bits
    choices = (rom.flavour or "", bits, rom.locks_flash, rom.features)
    return any(
        rom.build_id in RomChoices(board, size, source, *choices).build_ids(lab)
        for source in BUILT_SOURCES
    )


def _read_manifest(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / "manifest.json") or {}


def chip_size(board: Board, wanted: int | str | None) -> int:
    """In MiB, from a number or from 8M, 8MB or 8MiB. Nothing means the board's usual size."""
    if wanted is None or wanted == "":
        return board.sizes_mib[0]
    number = re.fullmatch(r"([0-9]{1,4}) ?(m|mb|mib)?", str(wanted).strip(), re.I)
    if number and int(number[1]) in board.sizes_mib:
        return int(number[1])
    sizes = " or ".join(map(str, sorted(board.sizes_mib)))
    raise UsageError(f"the firmware size is {wanted!r}, but a {board.title}'s chip is {sizes} MiB")


def signer_word_bits(board: Board, wanted: int | str | None) -> int:
    if wanted is None or wanted == "":
        return board.word_bits
    if str(wanted).strip() not in ("32", "64"):
        raise UsageError(f"the signer's word size is {wanted!r}, but it must be 32 or 64")
    return int(wanted)


def check_source(board: Board, source: str) -> None:
    if source not in BUILT_SOURCES:
        raise UsageError(f"firmware is built from {' or '.join(BUILT_SOURCES)}, not {source!r}")
    if source == "libreboot" and board.emulated:
        raise UsageError(f"Libreboot has no SMM on the {board.title}: build it from coreboot")


def locate_lbmk(where: str | None, base: Path) -> str | None:
    """A git URL as it is, and a path made absolute. As for git, a colon first makes a URL."""
    if not where:
        return None
    # Path.expanduser raises for a user who does not exist.
    return where if re.match(r"[^/]+:", where) else str(base / os.path.expanduser(where))  # noqa: PTH111


def _manifest(entry: Entry, board: Board, size_mib: int, source: str) -> dict[str, object]:
    inspection = inspect_build(entry.path, board, size_mib)
    image = Image((entry.path / "coreboot.rom").read_bytes())
    origin = json.loads((entry.path / "origin.json").read_text())
    return {
        "format": MANIFEST_FORMAT,
        "board": board.name,
        "source": source,
        "size_mib": size_mib,
        "flavour": image.flavour,
        "word_bits": image.word_bits,
        "build_id": image.build_id,
        "enclave_hash": image.enclave_hash,
        "sha256": image.sha256,
        "config": image.config,
        "config_sha256": sha256_of(entry.path / "config"),
        "inspection": inspection,
        "measurements": measurements(image),
        **{key: origin[key] for key in ("sources", "patches", "toolchain")},
        "patches_left_out": origin.get("patches_left_out", []),
    }
