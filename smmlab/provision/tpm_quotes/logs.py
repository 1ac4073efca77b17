"""The two logs of a measured boot, and the values that they lead to."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from smmlab.core.errors import LabError
from smmlab.provision.tpm_quotes.quote import SHA256
from smmlab.provision.tpm_quotes.reader import Reader

_NO_ACTION = 3
_SIZE = hashlib.sha256().digest_size


class Event(NamedTuple):
    pcr: int
    digest: bytes
    name: str = ""


def coreboot_events(log: bytes) -> Iterator[Event]:
    """coreboot's struct tpm_cb_log_table."""
    reader = Reader("coreboot's log", log, "little")
    reader.take(2)  # its room
    for _ in range(reader.number(2)):
        pcr, _, digest = reader.number(4), reader.take(10), reader.take(64)
        size, name = reader.number(4), reader.take(50).partition(b"\0")[0]
        yield Event(pcr, digest[:size], name.decode("ascii", "replace").rpartition("CBFS: ")[2])


def payload_events(log: bytes) -> Iterator[Event]:
    """The TCG's log for a PC, whose first event lists the sizes of the others' digests."""
    reader = Reader("the payload's log", log, "little")
    reader.take(28)
    header = Reader("the header of the payload's log", reader.sized(4), "little")
    header.take(24)
    sizes = {header.number(2): header.number(2) for _ in range(header.number(4))}
    while not reader.is_done:
        pcr, kind, digests = reader.number(4), reader.number(4), {}
        for _ in range(reader.number(4)):
            if (algorithm := reader.number(2)) not in sizes:
                raise LabError(f"the payload's log has a digest of unknown kind {algorithm:#x}")
            digests[algorithm] = reader.take(sizes[algorithm])
        reader.sized(4)
        if kind != _NO_ACTION and SHA256 in digests:
            yield Event(pcr, digests[SHA256])


def replay(events: Iterable[Event], pcr: int) -> bytes:
    value = bytes(_SIZE)
    for event in events:
        if event.pcr == pcr:
            value = hashlib.sha256(value + event.digest).digest()
    return value
