"""Telling labs apart. Their names cannot: most are called smmlab."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from smmlab.exchange.parcel import Parcel
from smmlab.exchange.text import plain
from smmlab.files import locked, write_json
from smmlab.places import Lab


def lab_name(text: str) -> str:
    """Fit to stand before the stroke in LAB/HOST."""
    return plain(text.strip()).replace("/", "-")[:100]


def goes_by(lab: Lab, held: Parcel, name: str) -> bool:
    stated = held.imported.lab_name if held.imported else None
    return bool(name) and name in (held.owner or lab.name, stated)


def known_id(lab: Lab) -> str | None:
    """A lab that was moved keeps its inode, and one that was restored its path. A copy is new."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(_file(lab).read_bytes())
        if any(kept[name] == value for name, value in _whereabouts(lab).items()):
            return str(kept["id"])
    return None


def own_id(lab: Lab) -> str:
    """Made for the lab's first bundle."""
    with locked(lab.state / ".lab-id.lock"):
        identity = known_id(lab) or secrets.token_hex(16)
        write_json(_file(lab), {"id": identity, **_whereabouts(lab)})
    return identity


def _file(lab: Lab) -> Path:
    return lab.state / "lab-id.json"


def _whereabouts(lab: Lab) -> dict[str, object]:
    return {"path": str(lab.root), "inode": lab.root.stat().st_ino}
