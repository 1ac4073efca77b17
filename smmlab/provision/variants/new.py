"""Making a variant's folder, with a tree of sources to edit."""

import hashlib
import shutil
import tempfile
from pathlib import Path

import yaml

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.core.process import run_program
from smmlab.firmware.source_tree import SOURCE_FOLDERS, copy_sources
from smmlab.provision.variants.folder import (
    SETTINGS,
    SOURCE,
    UNEDITED,
    load_variant,
    read_variant,
    variant_folders,
)
from smmlab.provision.variants.tree import variant_tree
from smmlab.results.records import COREBOOT_PATCHES, Variant

_TEMPLATE = """\
---
# Every key is optional. The edits in source/ are built too.
# ref: main
# repository: ~/smmlab
# word_bits: 32
# flavour: delay
# coreboot_options: [CONFIG_DEBUG_SMI=y]
"""


def make_variant(lab: Lab, name: str, start: Variant) -> Path:
    """Returns the tree to edit. A folder that exists only gains one, of its own settings."""
    folder = lab.variants / name
    if (folder / SOURCE).exists() or (folder.exists() and start != Variant()):
        raise UsageError(f"{folder} exists already, and was left as it is")
    is_new = not folder.exists()
    if is_new and start == Variant() and name in variant_folders(lab):
        start = load_variant(lab, name)  # the shipped example, whose place it takes
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if is_new:
            _write_files(folder, start)
        _add_source(lab, folder)
    except BaseException:
        if is_new:
            shutil.rmtree(folder)
        raise
    return folder / SOURCE


def _write_files(folder: Path, start: Variant) -> None:
    fields = start.model_dump(exclude={"commit", "patches"}, exclude_defaults=True)
    if start.commit:
        fields = {"ref": start.commit, **fields}
    (folder / SETTINGS).write_text(_TEMPLATE + (yaml.safe_dump(fields) if fields else ""))
    for number, patch in enumerate(start.patches, 1):
        if patch.text is None or hashlib.sha256(patch.text.encode()).hexdigest() != patch.sha256:
            raise UsageError(
                f"that run has only the hash of the patch {patch.name!r}. Ask its lab for the "
                "variant's folder, or for a bundle from `smmlab export --bundle --patches`"
            )
        place = folder / COREBOOT_PATCHES if patch.is_for_coreboot else folder
        place.mkdir(exist_ok=True)
        (place / f"{number:03}-{patch.plain_name}.patch").write_text(patch.text)


def _add_source(lab: Lab, folder: Path) -> None:
    variant = read_variant(lab, folder)
    own = [patch for patch in variant.patches if not patch.is_for_coreboot]
    tree = variant_tree(lab, variant.model_copy(update={"patches": own}), None)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        copy = Path(scratch, SOURCE)
        copy_sources(tree, copy)
        pack = ["tar", "--create", "--gzip", f"--file={folder / UNEDITED}", *SOURCE_FOLDERS]
        run_program(pack, cwd=copy)
        copy.rename(folder / SOURCE)
