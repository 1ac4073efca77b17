"""Ansible runs this before it loads any plugin, and so before one imports the Python package."""

import json
from pathlib import Path


def _require_the_same_package() -> None:
    manifest = Path(__file__).parents[1] / "MANIFEST.json"
    if not manifest.exists():
        return  # only ansible-galaxy installs the collection apart from the package
    wanted = json.loads(manifest.read_bytes())["collection_info"]["version"]
    needs = f"the collection smmlab.lab {wanted} needs the Python package smmlab {wanted}"
    try:
        from smmlab import __version__ as found
    except ImportError:
        raise RuntimeError(f"{needs}. Install it where Ansible is installed") from None
    if found != wanted:
        raise RuntimeError(f"{needs}, but Ansible has {found}. Install both from one source")


_require_the_same_package()
