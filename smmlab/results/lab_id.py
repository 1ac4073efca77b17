"""Telling labs apart. Their names cannot: most are called smmlab."""

import secrets
from pathlib import Path

from pydantic import BaseModel

from smmlab.core.files import locked, write_json
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json
from smmlab.core.text import escape_controls
from smmlab.results.run_data import RunData


class _Identity(BaseModel):
    id: str
    path: str
    inode: int


def lab_name(text: str) -> str:
    """Makes a name usable as the LAB in LAB/HOST."""
    return escape_controls(text.strip()).replace("/", "-")[:100]


def is_from_lab(lab: Lab, held: RunData, name: str) -> bool:
    stated = held.imported.lab_name if held.imported else None
    return bool(name) and name in (held.owner or lab.name, stated)


def known_id(lab: Lab) -> str | None:
    """A lab that was moved keeps its inode, and one that was restored its path. A copy is new."""
    advice = (
        "Put it back. If you have no copy, delete it: other labs then take this one for a new "
        "lab, and so does it when it imports its own earlier bundles"
    )
    kept = read_json(_file(lab), _Identity, advice)
    if kept and (kept.path == str(lab.root) or kept.inode == lab.root.stat().st_ino):
        return kept.id
    return None


def own_id(lab: Lab) -> str:
    """The lab's random id, which is made when it writes its first bundle."""
    with locked(lab.state / ".lab-id.lock"):
        identity = known_id(lab) or secrets.token_hex(16)
        kept = _Identity(id=identity, path=str(lab.root), inode=lab.root.stat().st_ino)
        write_json(_file(lab), kept.model_dump())
    return identity


def _file(lab: Lab) -> Path:
    return lab.state / "lab-id.json"
