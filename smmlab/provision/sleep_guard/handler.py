"""Requests to the sleep guard in SMM, as in enclave/include/enclave/sleep_guard.h."""

import hashlib
import struct
from dataclasses import dataclass
from enum import IntEnum

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.tpm_quotes.verify import point_of

BOX_NONCE = bytes(12)  # each key seals once
_STATUS = struct.Struct("B65s65s65s")
_STATES = ("not enrolled", "unlocked", "locked", "deleted")


class Action(IntEnum):
    STATUS = 0
    ENROL = 1
    LOCK = 2
    OPEN_CHANNEL = 3
    UNLOCK = 4
    DELETE = 5


@dataclass(frozen=True)
class GuardStatus:
    """By the host's word."""

    state: str
    tpm_key: bytes
    exchange: bytes
    channel: bytes


def ask_guard(relay: Relay, action: Action, argument: bytes = b"") -> GuardStatus:
    answer = relay.send("guard", struct.pack("<I", action) + argument)
    try:
        state, *points = _STATUS.unpack(answer)
        return GuardStatus(_STATES[state], *points)
    except (struct.error, IndexError):
        raise LabError("the sleep guard's answer is garbled") from None


def unlock(relay: Relay, channel: bytes, secret: bytes, *, ends_enrolment: bool) -> None:
    own = ec.generate_private_key(ec.SECP256R1())
    box = ChaCha20Poly1305(box_key(own.exchange(ec.ECDH(), read_point(channel))))
    sealed = box.encrypt(BOX_NONCE, secret + bytes([ends_enrolment]), None)
    ask_guard(relay, Action.UNLOCK, point_of(own.public_key()) + sealed)


def box_key(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def read_point(point: bytes) -> ec.EllipticCurvePublicKey:
    try:
        return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    except ValueError:
        raise LabError("the sleep guard's memory is damaged: a point is not on its curve") from None
