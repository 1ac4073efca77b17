"""A TPM's commands and its salted, encrypted sessions, by part 1 of the TPM 2.0 specification.

They run here so that no secret passes through the host. The TSS's Python binding has no wheel.
"""

import hashlib
import hmac
import secrets
import struct
from collections.abc import Sequence
from typing import NamedTuple

from cryptography.hazmat.decrepit.ciphers.modes import CFB
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard.handler import read_point
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.tpm_quotes.quote import SHA256
from smmlab.provision.tpm_quotes.reader import Reader
from smmlab.provision.tpm_quotes.verify import point_of

AES_128_CFB = struct.pack(">3H", 0x06, 128, 0x43)
NO_PASSWORD = struct.pack(">IHBH", 0x40000009, 0, 0, 0)
_START_SESSION, _NO_HANDLE = 0x176, 0x40000007
# A session's attributes. The last two name what the TPM does to the first parameter.
_CONTINUE, DECRYPT, ENCRYPT = 0x01, 0x20, 0x40
_BLAMES, _ERROR_NUMBER = 0x80, 0x3F


class TpmError(LabError):
    def __init__(self, command: int, code: int) -> None:
        super().__init__(f"the TPM refuses command {command:#x} with code {code:#x}")
        # Without the number of the handle, parameter or session that is to blame.
        self.code = code & (_BLAMES | _ERROR_NUMBER) if code & _BLAMES else code


class Entity(NamedTuple):
    handle: int
    name: bytes
    password: bytes = b""


def u32(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}I", *numbers)


def sized(data: bytes) -> bytes:
    return len(data).to_bytes(2) + data


def tpm_point(point: bytes) -> bytes:
    return sized(point[1:33]) + sized(point[33:])


def call(
    relay: Relay, code: int, handles: Sequence[int], parameters: bytes, authorisation: bytes = b""
) -> Reader:
    """Returns what follows the answer's header."""
    area = u32(len(authorisation)) + authorisation if authorisation else b""
    body = u32(code, *handles) + area + parameters
    tag = b"\x80\x02" if authorisation else b"\x80\x01"
    answer = Reader("the TPM's answer", relay.send("tpm", tag + u32(6 + len(body)) + body), "big")
    answer.take(6)
    if result := answer.number(4):
        raise TpmError(code, result)
    return answer


class Session:
    """Its salt is sealed to a key in the TPM, so only that TPM can take part."""

    def __init__(self, relay: Relay, salt_key: int, point: bytes, *, is_policy: bool) -> None:
        own, nonce = ec.generate_private_key(ec.SECP256R1()), secrets.token_bytes(32)
        ours = point_of(own.public_key())
        shared = own.exchange(ec.ECDH(), read_point(point))
        salt = hashlib.sha256(u32(1) + shared + b"SECRET\0" + ours[1:33] + point[1:33]).digest()
        kind = bytes([is_policy]) + AES_128_CFB + SHA256.to_bytes(2)
        parameters = sized(nonce) + sized(tpm_point(ours)) + kind
        answer = call(relay, _START_SESSION, [salt_key, _NO_HANDLE], parameters)
        self.handle, self._nonce, self._relay = answer.number(4), answer.sized(2), relay
        self._key = _derive(salt, b"ATH", self._nonce + nonce)

    def call(
        self,
        code: int,
        entities: Sequence[Entity],
        first: bytes = b"",
        rest: bytes = b"",
        *,
        protect: int = 0,
        gives_handle: bool = False,
        password_after: bytes | None = None,
    ) -> tuple[int, Reader]:
        """The first entity authorises it. Returns any new handle, and the answer's parameters."""
        key, nonce = self._key + entities[0].password, secrets.token_bytes(32)
        attributes = bytes([_CONTINUE | protect])
        if protect & DECRYPT:
            first = sized(_cipher(key, nonce + self._nonce).encryptor().update(first[2:]))
        names = b"".join(each.name for each in entities)
        proof = _proof(key, u32(code) + names + first + rest, nonce + self._nonce + attributes)
        area = u32(self.handle) + sized(nonce) + attributes + sized(proof)
        answer = call(self._relay, code, [each.handle for each in entities], first + rest, area)

        handle = answer.number(4) if gives_handle else 0
        given, self._nonce, attributes = answer.sized(4), answer.sized(2), answer.take(1)
        if password_after is not None:
            key = self._key + password_after
        proof = _proof(key, u32(0, code) + given, self._nonce + nonce + attributes)
        if not hmac.compare_digest(proof, answer.sized(2)):
            raise LabError("an answer did not come from the TPM, or was changed on the way")
        if protect & ENCRYPT:
            end = 2 + int.from_bytes(given[:2])
            opened = _cipher(key, self._nonce + nonce).decryptor().update(given[2:end])
            given = sized(opened) + given[end:]
        return handle, Reader("the TPM's answer", given, "big")


def _derive(key: bytes, label: bytes, nonces: bytes) -> bytes:
    """KDFa, for 256 bits."""
    return hmac.digest(key, u32(1) + label + b"\0" + nonces + u32(256), "sha256")


def _cipher(key: bytes, nonces: bytes) -> Cipher[CFB]:
    derived = _derive(key, b"CFB", nonces)
    return Cipher(algorithms.AES(derived[:16]), CFB(derived[16:]))


def _proof(key: bytes, content: bytes, context: bytes) -> bytes:
    return hmac.digest(key, hashlib.sha256(content).digest() + context, "sha256")
