"""A verdict, as enclave/include/enclave/monitor.h lays it out."""

import struct
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from smmlab.core.errors import LabError

_STATEMENT = struct.Struct("<32s32sQQQIIII256s")
_VERDICT = struct.Struct(f"<{_STATEMENT.size}s32s32s65s")
_WATCHING = 2


@dataclass(frozen=True)
class Verdict:
    public_key: bytes  # that signed it; the caller must find out whose that is
    baseline: bytes
    text_start: int
    pages: int
    passes: int
    changed_pages: int
    changes: list[int]  # from text_start


def read_verdict(data: bytes, nonce: bytes) -> Verdict:
    """Raises unless it is signed, answers this nonce, and covers a whole pass after it."""
    try:
        statement, r, s, point = _VERDICT.unpack_from(data)
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        signature = encode_dss_signature(int.from_bytes(r), int.from_bytes(s))
        key.verify(signature, statement, ec.ECDSA(hashes.SHA256()))
    except (struct.error, ValueError, InvalidSignature):
        raise LabError("the verdict is forged or damaged, as its signature is wrong") from None
    answered, baseline, start, fresh, checked, state, pages, changed, _, listed = _STATEMENT.unpack(
        statement
    )
    if answered != nonce:
        raise LabError("the verdict answers another nonce, so it is a replay")
    if state != _WATCHING:
        raise LabError("the kernel has not been enrolled in this boot")
    if fresh < pages and not changed:
        raise LabError(f"the monitor has checked only {fresh} of {pages} pages since it was asked")
    changes = [place for (place,) in struct.iter_unpack("<I", listed)][:changed]
    return Verdict(point, baseline, start, pages, checked // pages, changed, sorted(changes))
