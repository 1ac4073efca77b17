"""Libreboot with the enclave, built by Libreboot's own build system, lbmk."""

import os
import shutil
import tempfile
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import LabError
from smmlab.core.files import sha256_of, write_json
from smmlab.firmware.build_root import toolchain
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.libreboot.additions import additions_key, copy_additions
from smmlab.firmware.libreboot.release import RECIPE, Release, pinned_release
from smmlab.firmware.libreboot.sandbox import lbmk_root, run_unprivileged
from smmlab.firmware.libreboot.source import find_source
from smmlab.firmware.rom.image import LOCK_OPTION
from smmlab.firmware.sources import enclave_sources, source_pins


def wanted_patches() -> dict[str, Path]:
    """Those of our own coreboot's patches that protect a laptop, by name."""
    names = (RECIPE / "wanted-patches").read_text().split()
    return {name: RECIPE.parent / "patches" / name for name in names}


def libreboot_build_id(
    target: str, lbmk_identity: dict[str, str], word_bits: int, lock: bool = True
) -> str:
    return content_key(
        target, lbmk_identity, RECIPE, additions_key(word_bits), wanted_patches(), lock
    )


def build_libreboot(
    board: Board, size_mib: int, lbmk: str | None, word_bits: int = 0, lock: bool = True
) -> Entry:
    """The entry holds coreboot.rom, config, smm.elf and origin.json."""
    release = pinned_release()
    target = release.target(board, size_mib)
    word_bits = word_bits or board.word_bits
    source = find_source(lbmk, release)
    build_id = libreboot_build_id(target, source.identity, word_bits, lock)

    def build(folder: Path, log: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".work-") as scratch:
            work = Path(scratch)
            found = source.copy_to(work / "lbmk", log)
            copy_additions(work / "additions", build_id, word_bits)
            (work / "wanted.config").write_text(_wanted_config(board, build_id, lock))
            # A copy, as the user who builds may not be allowed to read ours.
            shutil.copytree(RECIPE, work / "recipe/libreboot")
            shutil.copy(RECIPE.parent / "check-config.sh", work / "recipe")
            (work / "patches").mkdir()
            for patch in wanted_patches().values():
                shutil.copy(patch, work / "patches")
            threads = str(len(os.sched_getaffinity(0)))
            script = ["sh", "recipe/libreboot/build.sh", target, threads]
            run_unprivileged(script, root=lbmk_root(release), work=work, log=log)
            _collect(work, folder)
        write_json(folder / "origin.json", _origin(folder, release, {"target": target, **found}))

    # A URL is judged only by cloning it, so another one must not find this build.
    place = content_key(source.where if lbmk and not Path(lbmk).exists() else "")
    return cached("firmware", f"{board.name}-libreboot-{build_id}-{place[:8]}", build)


def _wanted_config(board: Board, build_id: str, lock: bool) -> str:
    lines = (RECIPE / "coreboot.defconfig").read_text().splitlines()
    lines += [f"CONFIG_{board.coreboot_option}=y", f'CONFIG_LOCALVERSION="smmlab-{build_id}"']
    lines.append(f"CONFIG_{LOCK_OPTION}=y" if lock else f"# CONFIG_{LOCK_OPTION} is not set")
    if board.has_top_swap:
        lines.append("CONFIG_INTEL_ADD_TOP_SWAP_BOOTBLOCK=y")
    return "\n".join(lines) + "\n"


def _collect(work: Path, folder: Path) -> None:
    out = work.resolve() / "out"
    for path in sorted(out.rglob("*")):
        # We may be root, and lbmk was not.
        if path.resolve() != path:
            raise LabError(f"lbmk left a link as {path.name}, where a file was due")
    shutil.copytree(out, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def _origin(folder: Path, release: Release, lbmk: dict[str, str]) -> dict[str, object]:
    patches = sorted((folder / "patches").iterdir())
    return {
        "sources": {
            "lbmk": {"version": release.version, **lbmk},
            "coreboot": {"commit": release.coreboot_commit},
            **{name: source_pins()[name] for name in enclave_sources()},
        },
        "patches": [{"name": path.name, "sha256": sha256_of(path)} for path in patches],
        "patches_left_out": sorted(wanted_patches().keys() - {path.name for path in patches}),
        "toolchain": {
            **toolchain(),
            "lbmk-root": release.debian,
            "lbmk-crossgcc": (folder / "compiler").read_text().partition("\n")[0],
        },
    }
