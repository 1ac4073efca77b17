"""The sources of a variant: a commit's or the installed ones, with its patches and options."""

from collections.abc import Sequence
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.firmware.cache import cached, content_key
from smmlab.firmware.commits import commit_tree, find_ref
from smmlab.firmware.source_tree import SOURCE_FOLDERS, copy_sources
from smmlab.provision.variants.patches import apply_patch
from smmlab.results.records import Variant


def variant_tree(lab: Lab, variant: Variant, board: Board | None) -> Path:
    """With no board, the options are left out."""
    base = _base_tree(lab, variant)
    options = variant.coreboot_options if board else []
    # A board's own file keeps them out of the VM in which a laptop's enclave is tried.
    is_shipped = board is not None and not board.own_folder
    defconfig = f"boards/{board.name}/defconfig" if board and is_shipped else "coreboot.defconfig"

    def make(folder: Path, _: Path) -> None:
        copy_sources(base, folder)
        for number, patch in enumerate(variant.patches):
            if patch.is_for_coreboot:
                name = f"variant-{number:03}-{patch.plain_name}.patch"
                (folder / "firmware-builds/patches" / name).write_text(patch.text or "")
            else:
                apply_patch(folder, patch.name, patch.text or "")
        if options:
            _set_options(folder / "firmware-builds", defconfig, options)

    patches = [(patch.name, patch.text) for patch in variant.patches]
    own = [base / name for name in SOURCE_FOLDERS]
    return cached(
        "variants", content_key(own, patches, options and [defconfig, options]), make
    ).path


def _base_tree(lab: Lab, variant: Variant) -> Path:
    if not variant.commit:
        return ASSETS
    tree = commit_tree(*find_ref(lab, variant.commit, variant.repository))
    if absent := [name for name in SOURCE_FOLDERS if not (tree / name).is_dir()]:
        raise UsageError(
            f"commit {variant.commit[:12]} has no folder {absent[0]}, so this smmlab cannot "
            "build it"
        )
    return tree


def _set_options(recipes: Path, defconfig: str, options: Sequence[str]) -> None:
    """A build refuses an option that is stated twice with different values."""
    names = {line.partition("=")[0] for line in options}
    for name in {"coreboot.defconfig", defconfig}:
        lines = (recipes / name).read_text().splitlines()
        lines = [line for line in lines if names.isdisjoint(line.replace("=", " ").split())]
        if name == defconfig:
            lines += options
        (recipes / name).write_text("\n".join(lines) + "\n")
