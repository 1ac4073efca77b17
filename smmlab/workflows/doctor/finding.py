from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A note is something that the lab gets by without, or mends by itself."""

    topic: str
    state: Literal["ok", "note", "fault"]
    detail: str
    fix: str | None = None
