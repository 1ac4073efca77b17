from collections.abc import Iterator, Sequence

from smmlab.core.modes import Mode
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.hypervisor import open_hypervisor
from smmlab.security.audit.key_search import Piece

NAME = "bus"
SUMMARY = "all physical memory, as a CPU outside SMM or a device sees it"
STRENGTH = 30
PER_MODE = False


def pieces(audited: AuditedHost, modes: Sequence[Mode]) -> Iterator[Piece]:
    with open_hypervisor(audited.host) as hypervisor:
        yield from hypervisor.bus()
