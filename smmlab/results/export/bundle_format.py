"""A bundle is a ZIP file of these members and no others. Hosts are named without their lab."""

import re
from typing import Annotated

from pydantic import Field

from smmlab.results.records import FORMAT, Record

MANIFEST = "bundle.json"
MEMBER = re.compile(
    r"runs/(?P<run>[^/]+)/"
    r"(?:run\.json|samples\.jsonl|raw/\d{1,9}\.txt|"
    r"(?P<kind>scans|audits|attestations|integrity-checks|variant-audits)/\d{1,6}\.json)"
)
_MAX_PACKED = 256 << 20
_MAX_UNPACKED = 1 << 30
_MAX_MEMBER = 16 << 20
_MAX_MEMBERS = 200_000

Name = Annotated[str, Field(min_length=1, max_length=3000)]
LabId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Origin(Record):
    label: Name
    lab: Name
    lab_id: LabId | None  # None for a third lab that the sender knows only from a table


class Manifest(Record):
    format: int = FORMAT
    smmlab: str
    lab_id: LabId
    runs: dict[str, Origin]


def excess(packed_bytes: int, members: list[tuple[str, int]]) -> str | None:
    """The limit that members of these names and unpacked sizes break."""
    if packed_bytes > _MAX_PACKED:
        return f"it is over the limit of {_MAX_PACKED >> 20} MiB"
    if len(members) > _MAX_MEMBERS:
        return f"it is over the limit of {_MAX_MEMBERS:,} files"
    if sum(size for _, size in members) > _MAX_UNPACKED:
        return f"unpacked, it is over the limit of {_MAX_UNPACKED >> 30} GiB"
    for name, size in members:
        if size > _MAX_MEMBER and not name.endswith("/samples.jsonl"):
            return f"{name[:200]} is over the limit of {_MAX_MEMBER >> 20} MiB"
    return None
