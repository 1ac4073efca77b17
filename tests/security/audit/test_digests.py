"""Root's view of a VM's RAM is root's own, whatever the view from outside holds."""

import random
import struct

from hypothesis import given
from hypothesis import strategies as st

from smmlab.hosts.shell import Completed
from smmlab.security.audit.digests import digests_of, ram_by_digests
from smmlab.security.audit.key_search import Piece
from smmlab.security.audit.probe import PAGE, PORTION, Probe

PAGES = 12
SPAN = range(PORTION - 5 * PAGE, PORTION + (PAGES - 5) * PAGE)
RAM = random.Random(1).randbytes(len(SPAN))
RUN = struct.Struct("<QII")


def part_of(ram, span):
    return ram[span.start - SPAN.start : span.stop - SPAN.start]


class Guest:
    def __init__(self):
        self.sent = []

    def run(self, argv, stdin, timeout):
        _, verb, *numbers = argv
        output = b""
        for start, size in zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=True):
            for at in range(start, start + size, 3 * PAGE):
                span = range(at, min(at + 3 * PAGE, start + size))
                data = part_of(RAM, span)
                if verb == "digests":
                    output += RUN.pack(at, len(span), 3) + digests_of(data, stdin).tobytes()
                else:
                    output += RUN.pack(at, len(span), 0) + data
                    self.sent += span[::PAGE]
        return Completed(tuple(argv), 0, output, "")


@given(st.sets(st.integers(0, len(SPAN) * 8 - 1), max_size=8))
def test_root_sends_exactly_the_pages_that_differ_from_outside(flipped_bits):
    outside, guest = bytearray(RAM), Guest()
    for bit in flipped_bits:
        outside[bit // 8] ^= 1 << bit % 8

    def from_outside(span):
        return Piece("bus", span.start, bytes(part_of(outside, span)))

    pieces = sorted(ram_by_digests(Probe(guest), from_outside, SPAN), key=lambda p: p.address)
    assert b"".join(piece.data for piece in pieces) == RAM
    assert all(part_of(RAM, range(p.address, p.address + len(p.data))) == p.data for p in pieces)
    assert guest.sent == sorted({SPAN.start + bit // 8 // PAGE * PAGE for bit in flipped_bits})
