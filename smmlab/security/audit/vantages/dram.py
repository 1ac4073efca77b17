from collections.abc import Iterator, Sequence

from smmlab.core.modes import Mode
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.hypervisor import open_hypervisor
from smmlab.security.audit.key_search import Piece

NAME = "dram"
SUMMARY = "the memory chips themselves, as a hypervisor or a cold-boot attack reads them"
STRENGTH = 40
PER_MODE = False


def pieces(audited: AuditedHost, modes: Sequence[Mode]) -> Iterator[Piece]:
    with open_hypervisor(audited.host) as hypervisor:
        tseg = audited.tseg
        if tseg:
            data = b"".join(piece.data for piece in hypervisor.dram(tseg))
            yield Piece("TSEG", tseg.start, data, is_smram=True)
        yield from hypervisor.dram(range(tseg.start))
        yield from hypervisor.dram(range(tseg.stop, hypervisor.memory_bytes))
