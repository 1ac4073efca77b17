"""A VM's RAM as its root reads it, without sending most of it through an emulated sshd.

Root reads every page and sends its digest. Where the same page, read from outside, has that
digest, those bytes stand in. Root sends any other page itself. The host is told only a salt.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from smmlab.security.audit.key_search import Piece
from smmlab.security.audit.probe import DIGEST_SIZE, PAGE, PORTION, Probe

# So many runs fit a command line, whatever the guest has changed.
_RUNS_AT_ONCE = 512


def ram_by_digests(probe: Probe, outside: Callable[[range], Piece], span: range) -> Iterator[Piece]:
    salt = secrets.token_bytes(PAGE)
    by_portion: dict[int, list[Piece]] = defaultdict(list)
    for piece in probe.ram_digests(span, salt):
        if piece.digests:
            by_portion[piece.address // PORTION].append(piece)
        else:
            yield piece
    for pieces in by_portion.values():
        seen = outside(range(pieces[0].address, _span_of(pieces[-1]).stop))
        differing = []
        for piece in pieces:
            for run, is_same in _compared(piece, seen, salt):
                if is_same:
                    yield Piece(piece.region, run.start, _bytes_at(run, seen))
                else:
                    differing.append(run)
        yield from _sent_by_root(probe, differing)


def digests_of(data: bytes, salt: bytes) -> NDArray[np.uint64]:
    """As instruments/probe/dump.c computes them."""
    words = np.frombuffer(data, "<u4").reshape(-1, PAGE // 4) + np.frombuffer(salt, "<u4")
    products = np.multiply(words[:, 0::2], words[:, 1::2], dtype=np.uint64)
    return np.asarray(products.sum(axis=1))


def _compared(piece: Piece, seen: Piece, salt: bytes) -> Iterator[tuple[range, bool]]:
    """Its pages, in runs that are all the same from outside, or all different."""
    ours = digests_of(_bytes_at(_span_of(piece), seen), salt)
    start = piece.address
    for is_same, pages in groupby((ours == np.frombuffer(piece.digests, "<u8")).tolist()):
        stop = start + len(list(pages)) * PAGE
        yield range(start, stop), is_same
        start = stop


def _sent_by_root(probe: Probe, runs: Sequence[range]) -> Iterator[Piece]:
    for first in range(0, len(runs), _RUNS_AT_ONCE):
        yield from probe.scattered_ram(runs[first : first + _RUNS_AT_ONCE])


def _span_of(piece: Piece) -> range:
    return range(piece.address, piece.address + len(piece.digests) // DIGEST_SIZE * PAGE)


def _bytes_at(span: range, piece: Piece) -> bytes:
    return piece.data[span.start - piece.address : span.stop - piece.address]
