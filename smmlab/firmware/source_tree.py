"""The tree of smmlab's own C that builds read: the shipped one, or a variant's."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from smmlab.core.places import ASSETS
from smmlab.firmware.cache import source_files

SOURCE_FOLDERS = ("enclave", "server", "instruments", "firmware-builds")
_tree = ContextVar("source_tree", default=ASSETS)


def source_folder(name: str) -> Path:
    return _tree.get() / name


def source_folders(*names: str) -> dict[str, Path]:
    return {name: source_folder(name) for name in names}


def copy_sources(tree: Path, target: Path) -> None:
    """Only the files that a build's id covers."""
    for folder in SOURCE_FOLDERS:
        for file in source_files(tree / folder):
            copy = target / file.relative_to(tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


@contextmanager
def use_source_tree(tree: Path) -> Iterator[None]:
    """Every build and build id in the block is of that tree, those of flashing's guards too."""
    before = _tree.set(tree)
    try:
        yield
    finally:
        _tree.reset(before)
