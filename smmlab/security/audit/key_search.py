"""Finding P-256 private keys in memory. All of it runs on the controller."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec
from numpy.lib.stride_tricks import sliding_window_view

SCALAR_SIZE = 32
_HALF = SCALAR_SIZE // 2
_WORD = 8
# Fewer than one random key in 10^12 has fewer different bytes.
_LEAST_VARIETY = 16


@dataclass(frozen=True)
class Piece:
    """Part of a dump: whole pages that follow each other."""

    region: str
    address: int
    data: bytes = field(default=b"", repr=False)
    zero_bytes: int = 0  # read, and left out of `data`
    unreadable_bytes: int = 0
    is_smram: bool = False
    digests: bytes = field(default=b"", repr=False)  # of each page, in place of `data`


def needles(scalar: bytes) -> dict[bytes, str]:
    """Each half of the key, in each form, with the form's name.

    Pages that adjoin in a process lie apart in physical memory, and dumps come in pieces without
    their zero pages. Wherever such a border cuts a key, one half stays whole.
    """
    found = {}
    for half in (scalar[:_HALF], scalar[_HALF:]):
        for skipped in range(3):
            found[base64.b64encode(half[skipped:])[: (_HALF - skipped) // 3 * 4]] = "base64"
        for bits in (32, 64):
            words = (half[at : at + bits // 8] for at in range(0, _HALF, bits // 8))
            found[b"".join(word[::-1] for word in words)] = f"swapped {bits}-bit words"
        found[half[::-1]] = "little-endian"
        found[half] = "big-endian"
    return found


def is_distinctive(scalar: bytes) -> bool:
    """Half of a key such as 1 would be found everywhere."""
    return min(len(set(scalar[:_HALF])), len(set(scalar[_HALF:]))) >= _LEAST_VARIETY // 2


class Search:
    """One pass for every needle: a needle at any offset covers one aligned 8-byte word."""

    def __init__(self, scalars: Mapping[str, bytes]) -> None:
        self._by_word: dict[int, list[tuple[str, bytes, str]]] = defaultdict(list)
        for name, scalar in scalars.items():
            for needle, form in needles(scalar).items():
                for at in range(_WORD):
                    word = int.from_bytes(needle[at : at + _WORD], "little")
                    self._by_word[word].append((name, needle, form))
        self._words = np.array(list(self._by_word), dtype=np.uint64)
        self._low_bits = np.zeros(1 << 16, dtype=bool)
        self._low_bits[self._words.astype(np.uint16)] = True

    def first_matches(self, data: bytes) -> dict[tuple[str, str], int]:
        """The first offset of each key's name and form that `data` holds."""
        words = np.frombuffer(data, dtype="<u8", count=len(data) // _WORD)
        words = words[words != 0]
        words = words[self._low_bits[words.astype(np.uint16)]]
        offsets: dict[tuple[str, str], int] = {}
        for word in set(words[np.isin(words, self._words)].tolist()):
            for name, needle, form in self._by_word[word]:
                if (offset := data.find(needle)) >= 0:
                    offsets[name, form] = min(offset, offsets.get((name, form), offset))
        return offsets


def recover_scalar(data: bytes, public: ec.EllipticCurvePublicKey) -> bytes | None:
    """The 32 bytes, at any offset and in either order, that are the private half of `public`."""
    for window in _likeliest_first(data):
        for scalar in (window, window[::-1]):
            try:
                candidate = ec.derive_private_key(int.from_bytes(scalar), ec.SECP256R1())
            except ValueError:  # not below the group's order
                continue
            if candidate.public_key() == public:
                return scalar
    return None


def _likeliest_first(data: bytes) -> Iterator[bytes]:
    """A test costs a multiplication on the curve. Code repeats its bytes; a key hardly does."""
    if len(data) < SCALAR_SIZE:
        return
    ordered = np.sort(
        sliding_window_view(np.frombuffer(data, np.uint8), SCALAR_SIZE), kind="stable"
    )
    variety = 1 + np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1)
    offsets = np.flatnonzero(variety >= _LEAST_VARIETY)
    for offset in offsets[np.argsort(-variety[offsets], kind="stable")].tolist():
        yield data[offset : offset + SCALAR_SIZE]
