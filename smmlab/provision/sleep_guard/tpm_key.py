"""The key in the TPM that needs the password and this boot's PCRs, and the count of guesses."""

import hashlib
import struct

from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.tpm_session import (
    AES_128_CFB,
    DECRYPT,
    ENCRYPT,
    NO_PASSWORD,
    Entity,
    Session,
    TpmError,
    call,
    sized,
    tpm_point,
    u32,
)
from smmlab.provision.tpm_quotes.quote import SHA256
from smmlab.provision.tpm_quotes.reader import Reader
from smmlab.provision.tpm_quotes.verify import FIRMWARE_PCR, KEY_PCR

NEW_KEY = "`smmlab down` and `smmlab up` give it a new key"
_KEPT_AT = 0x81534C50  # a persistent handle of the owner's
_OWNER, _LOCKOUT = 0x40000001, 0x4000000A
_EVICT, _CHANGE_PASSWORD, _CREATE_PRIMARY, _RESET_GUESSES = 0x120, 0x129, 0x131, 0x139
_LIMIT_GUESSES, _CREATE, _SHARED_SECRET, _LOAD, _FLUSH = 0x13A, 0x153, 0x154, 0x157, 0x165
_POLICY_PASSWORD, _CAPABILITY, _POLICY_PCR, _EXTEND = 0x16B, 0x17A, 0x17F, 0x182
_READ_PUBLIC, _READ_PCRS = 0x173, 0x17E
_NO_SUCH_HANDLE, _WRONG_PASSWORD, _POLICY_FAILED, _LOCKED_OUT = 0x8B, 0x8E, 0x9D, 0x921
_PROPERTIES, _PERMANENT, _WRONG_GUESSES = 6, 0x200, 0x20E
_HAS_LOCKOUT_PASSWORD = 4
_PCRS = struct.pack(">IHB3B", 1, SHA256, 3, 1 << FIRMWARE_PCR | 1 << KEY_PCR, 0, 0)
_NO_CREATION_DATA = sized(b"") + u32(0)
_NULL = b"\x00\x10"
# Both are fixedTPM, fixedParent, sensitiveDataOrigin and decrypt. The parent adds userWithAuth,
# noDA and restricted. The key adds only adminWithPolicy, so nothing but its policy opens it.
_PARENT, _KEY = 0x30472, 0x200B2
_OTHER_PCRS, _NO_KEY = "its PCRs have changed", "its TPM no longer has the key that unwraps"


class WrongPasswordError(LabError):
    pass


def replace_key(relay: Relay, password: bytes, pcrs: bytes, lockout: bytes, guesses: int) -> bytes:
    """Returns the new key's public area. Not a primary key, which root could make again."""
    remove_key(relay)
    template = sized(_template(_PARENT, b"", AES_128_CFB))
    empty = sized(sized(b"") + sized(b""))
    made = call(relay, _CREATE_PRIMARY, [_OWNER], empty + template + _NO_CREATION_DATA, NO_PASSWORD)
    handle, _, public = made.number(4), made.take(4), made.sized(2)
    parent = Entity(handle, _name(public))
    session = Session(relay, handle, point_in(public), is_policy=False)

    if not has_lockout_password(relay):
        unset = [_lockout(b"")]
        session.call(
            _CHANGE_PASSWORD, unset, sized(lockout), protect=DECRYPT, password_after=lockout
        )
    try:
        # No guess is ever forgotten. After a wrong lockout password, the next must await a boot.
        session.call(_LIMIT_GUESSES, [_lockout(lockout)], u32(guesses, 0xFFFFFFFF, 0))
    except TpmError as error:
        raise LabError(
            f"{error}. Its lockout password is not this lab's, or this boot has seen a wrong one"
        ) from None
    session.call(_RESET_GUESSES, [_lockout(lockout)])

    # The host never sees the key's stored form, so it keeps no copy that outlasts a deletion.
    secret = sized(sized(password) + sized(b""))
    rest = sized(_template(_KEY, _policy(pcrs), _NULL)) + _NO_CREATION_DATA
    _, made = session.call(_CREATE, [parent], secret, rest, protect=DECRYPT | ENCRYPT)
    private, public = sized(made.sized(2)), made.sized(2)
    key, _ = session.call(
        _LOAD, [parent], private, sized(public), protect=DECRYPT, gives_handle=True
    )
    call(relay, _EVICT, [_OWNER, key], u32(_KEPT_AT), NO_PASSWORD)
    for loaded in (key, parent.handle, session.handle):
        call(relay, _FLUSH, [], u32(loaded))
    return public


def shared_secret(relay: Relay, public: bytes, password: bytes, point: bytes) -> bytes:
    """The one step that spends a guess, if the password is wrong."""
    try:
        session = Session(relay, _KEPT_AT, point_in(public), is_policy=True)
        call(relay, _POLICY_PCR, [session.handle], sized(b"") + _PCRS)
        call(relay, _POLICY_PASSWORD, [session.handle], b"")
        key = Entity(_KEPT_AT, _name(public), password)
        _, given = session.call(_SHARED_SECRET, [key], sized(tpm_point(point)), protect=ENCRYPT)
    except TpmError as error:
        if error.code in (_WRONG_PASSWORD, _LOCKED_OUT):
            raise WrongPasswordError from None
        if error.code == _POLICY_FAILED:
            raise LabError(f"{_OTHER_PCRS}, so it will never unlock. {NEW_KEY}") from None
        if error.code == _NO_SUCH_HANDLE:
            raise LabError(f"{_NO_KEY}, so it will never unlock. {NEW_KEY}") from None
        raise
    return Reader("the shared secret", given.sized(2), "big").sized(2).rjust(32, b"\0")


def why_it_cannot_unwrap(relay: Relay, public: bytes, guesses: int) -> str | None:
    """Even with the right password. It spends no guess."""
    try:
        if call(relay, _READ_PUBLIC, [_KEPT_AT], b"").sized(2) != public:
            return _NO_KEY
    except TpmError as error:
        if error.code != _NO_SUCH_HANDLE:
            raise
        return _NO_KEY
    values = call(relay, _READ_PCRS, [], _PCRS)
    values.take(4 + len(_PCRS) + 4)
    if _policy(values.sized(2) + values.sized(2)) not in public:
        return _OTHER_PCRS
    return "no guesses are left" if wrong_guesses(relay) >= guesses else None


def has_lockout_password(relay: Relay) -> bool:
    return bool(_property(relay, _PERMANENT) & _HAS_LOCKOUT_PASSWORD)


def wrong_guesses(relay: Relay) -> int:
    return _property(relay, _WRONG_GUESSES)


def reset_guesses(relay: Relay, public: bytes, lockout: bytes) -> None:
    session = Session(relay, _KEPT_AT, point_in(public), is_policy=False)
    session.call(_RESET_GUESSES, [_lockout(lockout)])


def remove_key(relay: Relay) -> None:
    try:
        call(relay, _EVICT, [_OWNER, _KEPT_AT], u32(_KEPT_AT), NO_PASSWORD)
    except TpmError as error:
        if error.code != _NO_SUCH_HANDLE:
            raise


def extend_key_pcr(relay: Relay, event: bytes) -> None:
    digests = u32(1) + SHA256.to_bytes(2) + hashlib.sha256(event).digest()
    call(relay, _EXTEND, [KEY_PCR], digests, NO_PASSWORD)


def point_in(public: bytes) -> bytes:
    """A public area ends with its two coordinates."""
    return b"\x04" + public[-66:-34] + public[-32:]


def _template(attributes: int, policy: bytes, cipher: bytes) -> bytes:
    """Of a key on P-256."""
    head = struct.pack(">HHI", 0x23, SHA256, attributes) + sized(policy)
    return head + cipher + _NULL + b"\x00\x03" + _NULL + sized(b"") + sized(b"")


def _policy(pcrs: bytes) -> bytes:
    first = bytes(32) + u32(_POLICY_PCR) + _PCRS + hashlib.sha256(pcrs).digest()
    return hashlib.sha256(hashlib.sha256(first).digest() + u32(_POLICY_PASSWORD)).digest()


def _name(public: bytes) -> bytes:
    return SHA256.to_bytes(2) + hashlib.sha256(public).digest()


def _lockout(password: bytes) -> Entity:
    return Entity(_LOCKOUT, u32(_LOCKOUT), password)


def _property(relay: Relay, tag: int) -> int:
    answer = call(relay, _CAPABILITY, [], u32(_PROPERTIES, tag, 1))
    answer.take(13)
    return answer.number(4)
