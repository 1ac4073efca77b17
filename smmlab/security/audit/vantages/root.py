from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.hosts.flashed import has_lasting_key
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.digests import ram_by_digests
from smmlab.security.audit.hypervisor import open_hypervisor
from smmlab.security.audit.key_search import Piece
from smmlab.security.audit.lasting_key import derived_for_root
from smmlab.security.audit.probe import PAGE, RAM
from smmlab.security.audit.tpm_keys import unsealed_by_root

NAME = "root"
SUMMARY = "every process and the kernel's view of memory, after trying SMRAM and the TPM"
STRENGTH = 20
PER_MODE = False
_VGA_WINDOW = range(0xA0000, 0xC0000)
_KERNEL_BANNER = b"Linux version "


def pieces(audited: AuditedHost, modes: Sequence[Mode]) -> Iterator[Piece]:
    ram = [_pages(span) for span, name in audited.probe.memory_map() if name == "System RAM"]
    # Other firmware holds none of the lab's keys, and may keep devices among its ranges.
    if audited.has_lab_firmware and audited.tseg:
        yield audited.probe.tseg(audited.tseg, reopen=True)
        for span in _gaps([*ram, _VGA_WINDOW], below=audited.tseg.start):
            yield from audited.probe.physical(span)
    for mode in (mode for mode in modes if mode.key_holder == "tpm"):
        yield Piece("what the TPM unseals for root", 0, unsealed_by_root(audited.host, mode))
    if has_lasting_key(audited.host) and any(mode.is_in_firmware for mode in modes):
        derived = derived_for_root(audited.host.shell)
        yield Piece("what the TPM derives for root", 0, derived, is_smram=True)
    listing = audited.host.shell.run(["ps", "-eo", "pid=,vsz=,comm="]).check().stdout
    for pid, size, *name in map(str.split, listing.splitlines()):
        if size != "0":  # not a thread of the kernel
            yield from audited.probe.process(int(pid), " ".join(name))
    if audited.host.is_vm:
        with open_hypervisor(audited.host) as hypervisor:
            yield from kernels_view(
                partial(ram_by_digests, audited.probe, hypervisor.physical), ram
            )
    else:
        yield from kernels_view(audited.probe.ram, ram)


def kernels_view(dump: Callable[[range], Iterator[Piece]], ram: Sequence[range]) -> Iterator[Piece]:
    """The dump must hold the kernel's banner. Keys prove nothing here: processes show them too."""
    shows_the_kernel = False
    for span in ram:
        read = 0
        for piece in dump(span):
            shows_the_kernel = shows_the_kernel or _KERNEL_BANNER in piece.data
            read += len(piece.data) + piece.zero_bytes + piece.unreadable_bytes
            yield piece
        yield Piece(RAM, span.start, unreadable_bytes=len(span) - read)
    if not shows_the_kernel:
        raise LabError("/proc/kcore does not show even the kernel's own banner, so it hides RAM")


def _pages(span: range) -> range:
    return range(span.start + -span.start % PAGE, span.stop - span.stop % PAGE)


def _gaps(spans: Sequence[range], *, below: int) -> list[range]:
    """What the firmware kept for itself, the mailslot included."""
    low = sorted((span for span in spans if span.start < below), key=lambda span: span.start)
    neighbours = pairwise([range(0), *low, range(below, below)])
    return [range(a.stop, b.start) for a, b in neighbours if a.stop < b.start]
