from collections.abc import Iterator, Sequence

from smmlab.audit.hypervisor import open_hypervisor
from smmlab.audit.scene import Scene
from smmlab.audit.search import Piece
from smmlab.modes import Mode

NAME = "bus"
SUMMARY = "all physical memory, as a CPU outside SMM or a device sees it"
STRENGTH = 30
PER_MODE = False


def pieces(scene: Scene, modes: Sequence[Mode]) -> Iterator[Piece]:
    with open_hypervisor(scene.host) as hypervisor:
        yield from hypervisor.bus()
