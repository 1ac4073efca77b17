"""Working out a sleeping VM's secrets, which takes both its SMRAM and its TPM's own storage."""

import hashlib
import re
import struct
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard.handler import BOX_NONCE, box_key, read_point
from smmlab.provision.sleep_guard.record import Enrolment
from smmlab.provision.sleep_guard.tpm_key import point_in
from smmlab.security.audit.key_search import SCALAR_SIZE, recover_scalar

# struct wrapped_key in enclave/sleep_guard/wrap.h, after the TPM's key.
_WRAPPED = struct.Struct("65s6x8s80s")
# In swtpm's file, a key's password comes before an empty seed and the key. Each has its size.
_BEFORE_KEY = re.compile(rb"\x00\x20(.{32})\x00\x00\x00[\x1f\x20]?\Z", re.DOTALL)


@dataclass(repr=False)
class GuardSecrets:
    """Each has proved itself by what it opens. What could not be worked out is left empty."""

    key: bytes | None = None
    wrapped_key: bytes | None = None
    wrapping: dict[str, bytes] = field(default_factory=dict)
    stretched_password: bytes | None = None


def work_out_secrets(enrolment: Enrolment, smram: bytes, tpm_storage: bytes) -> GuardSecrets:
    found, tpm_point = GuardSecrets(), point_in(enrolment.tpm_public)
    if tpm_scalar := recover_scalar(tpm_storage, read_point(tpm_point)):
        found.wrapping["the TPM's key"] = tpm_scalar
        if before := _BEFORE_KEY.search(tpm_storage.partition(tpm_scalar)[0]):
            found.stretched_password = before[1]
        for copy in re.finditer(re.escape(tpm_point), smram):
            _try_to_unwrap(found, _private(tpm_scalar), smram[copy.end() :][: _WRAPPED.size])
    # If it was never wrapped, it lies there openly.
    found.key = found.key or recover_scalar(smram, read_point(enrolment.enclave_key))
    return found


def _try_to_unwrap(found: GuardSecrets, tpm_key: ec.EllipticCurvePrivateKey, data: bytes) -> None:
    try:
        exchange, wraps, sealed = _WRAPPED.unpack(data)
        secret = tpm_key.exchange(ec.ECDH(), read_point(exchange))
        key = ChaCha20Poly1305(box_key(secret)).decrypt(BOX_NONCE, sealed, None)[:SCALAR_SIZE]
    except (struct.error, LabError, InvalidTag):
        return
    found.key, found.wrapped_key = key, sealed[:SCALAR_SIZE]
    found.wrapping |= {"the shared secret": secret, "the cipher's key": box_key(secret)}
    own = hashlib.sha256(b"E" + wraps + key).digest()
    if _private(own).public_key() != read_point(exchange):
        raise LabError("the handler's half of the exchange is not derived as the audit expects")
    found.wrapping["the handler's half of the exchange"] = own


def _private(scalar: bytes) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(scalar), ec.SECP256R1())
