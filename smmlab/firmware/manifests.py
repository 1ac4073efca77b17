"""Reading the manifests of the firmware that a lab has built."""

from pathlib import Path
from typing import Any

from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, read_json

REINSTALL = "`smmlab firmware` writes the build again"


def manifest_files(lab: Lab) -> list[Path]:
    return sorted(lab.firmware.glob("*/manifest.json"))


def read_manifest(path: Path) -> dict[str, Any] | None:
    return read_json(path, dict[str, Any], f"{REINSTALL}. If no host needs it, delete its folder")


def find_manifest(lab: Lab, build_id: str | None) -> dict[str, object] | None:
    path = _manifest_of(lab, build_id)
    return read_manifest(path) if path else None


def find_handler_elf(lab: Lab, build_id: str | None) -> bytes | None:
    path = _manifest_of(lab, build_id)
    if path and (handler := path.with_name("smm.elf")).is_file():
        return handler.read_bytes()
    return None


def _manifest_of(lab: Lab, build_id: str | None) -> Path | None:
    """A damaged manifest matters only if it may be the one that is wanted."""
    damaged = []
    for path in manifest_files(lab) if build_id else ():
        try:
            manifest = read_manifest(path)
        except DamagedFileError as error:
            damaged.append(error)
            continue
        if manifest and manifest.get("build_id") == build_id:
            return path
    if damaged:
        raise damaged[0]
    return None
