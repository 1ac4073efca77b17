"""Whether evidence proves what the lab expects. Each check raises a LabError that says why not."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.errors import LabError
from smmlab.firmware.rom.measurements import FILE_SYSTEM
from smmlab.provision.tpm_quotes.evidence import QUOTED_PCRS, Answer, Evidence
from smmlab.provision.tpm_quotes.logs import Event, coreboot_events, payload_events, replay
from smmlab.provision.tpm_quotes.quote import SHA256, parse_quote
from smmlab.results.inspections import Check

FIRMWARE_PCR, KEY_PCR = 2, 6
_NO_KEY = b"smmlab: no enclave key"
DELETION = b"smmlab: enclave key deleted"  # which the controller adds, and no log has
_SEPARATOR = b"\xff" * 4  # with which the payload closes PCRs 0 to 7
# Each is measured by one before it. The enclave is inside the ramstage.
_STAGES = ("bootblock", "fallback/romstage", "fallback/ramstage", FILE_SYSTEM, "fallback/payload")


@dataclass(frozen=True)
class Expected:
    pinned_key: ec.EllipticCurvePublicKey
    nonce: bytes
    build_id: str
    measurements: Mapping[str, str]
    # An uncompressed point, or why no handshake showed one. With None, any key will do.
    served_key: bytes | LabError | None
    deleted_key: bytes | None = None  # this boot's, which is then expected in place of that


def judge(evidence: Evidence, expected: Expected) -> list[Check]:
    case, checks, is_proof = _QuoteChecks(evidence, expected), [], True
    for name, check, is_premise in (
        ("The pinned key signed the quote", case.signature, True),
        ("The quote is fresh", case.freshness, True),
        ("The logs replay to the quoted PCRs", case.logs, False),
        ("The firmware is the manifest's build", case.firmware, False),
        ("The certificate's key is the enclave's", case.key, False),
    ):
        if not is_proof:
            checks.append(Check(name=name, holds=None, detail="this quote proves nothing"))
            continue
        try:
            checks.append(Check(name=name, holds=True, detail=check()))
        except LabError as error:
            checks.append(Check(name=name, holds=False, detail=str(error)))
            is_proof = not is_premise
    return checks


def failures(checks: list[Check]) -> list[str]:
    return [f"{check.name}? No: {check.detail}" for check in checks if check.holds is False]


def point_of(key: object) -> bytes:
    """The key in the form in which the firmware measures it."""
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise LabError("it is a kind of key that the enclave cannot have")
    return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def key_pcr_value(measured: bytes, *later: bytes) -> bytes:
    events = (
        Event(KEY_PCR, hashlib.sha256(each).digest()) for each in (measured, _SEPARATOR, *later)
    )
    return replay(events, KEY_PCR)


def require_signed(answer: Answer, pinned_key: ec.EllipticCurvePublicKey) -> None:
    signature = encode_dss_signature(*map(int.from_bytes, answer.signature))
    try:
        pinned_key.verify(signature, answer.quote, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        raise LabError(
            "it did not. If you replaced or cleared the TPM, run `smmlab attest --enrol`"
        ) from None
    quote = parse_quote(answer.quote)
    # coreboot extends no other bank, so those are root's to fill.
    if quote.selection != [(SHA256, (1 << QUOTED_PCRS) - 1)]:
        raise LabError("the quote is of other PCRs than were asked for")
    if quote.digest != hashlib.sha256(b"".join(answer.pcrs)).digest():
        raise LabError("the PCR values that came with the quote are not those that it signs")


def require_fresh(answer: Answer, nonce: bytes) -> None:
    if parse_quote(answer.quote).nonce != nonce:
        raise LabError("it answers another nonce, so it is a replay")


class _QuoteChecks:
    def __init__(self, evidence: Evidence, expected: Expected) -> None:
        self._evidence, self._answer, self._expected = evidence, evidence.answer, expected

    def signature(self) -> str:
        require_signed(self._answer, self._expected.pinned_key)
        return f"over PCRs 0 to {QUOTED_PCRS - 1} of the SHA-256 bank"

    def freshness(self) -> str:
        require_fresh(self._answer, self._expected.nonce)
        return f"it holds the nonce {self._expected.nonce.hex()[:16]}..."

    def logs(self) -> str:
        if wrong := [str(pcr) for pcr in range(QUOTED_PCRS) if not self._replays(pcr)]:
            raise LabError(f"PCR {', '.join(wrong)} holds something that the logs do not")
        return f"{len(self._coreboot)} events of coreboot's and {len(self._payload)} of SeaBIOS's"

    def firmware(self) -> str:
        """A stage that is measured before it runs cannot hide, whatever it adds afterwards."""
        expected = self._expected
        if not self._replays(FIRMWARE_PCR):
            raise LabError(f"the logs do not explain PCR {FIRMWARE_PCR}")
        events = [event for event in self._coreboot if event.pcr == FIRMWARE_PCR]
        others = [e.name for e in events if expected.measurements.get(e.name) != e.digest.hex()]
        if others:
            named = ", ".join(map(repr, dict.fromkeys(others)))
            raise LabError(f"another ROM has booted: {named} not as in build {expected.build_id}")
        stages = tuple(dict.fromkeys(event.name for event in events if event.name in _STAGES))
        if stages != _STAGES:
            raise LabError(f"coreboot's log does not show {', '.join(_STAGES)}, in that order")
        return f"every file in the flash is as in build {expected.build_id}"

    def key(self) -> str:
        """The value is worked out from the certificate alone, so no log can argue for it."""
        served, quoted = self._expected.served_key, self._answer.pcrs[KEY_PCR]
        if quoted == key_pcr_value(_NO_KEY):
            raise LabError("the firmware recorded that its enclave has no key")
        if deleted := self._expected.deleted_key:
            if quoted != key_pcr_value(deleted, DELETION):
                raise LabError(f"PCR {KEY_PCR} does not show the deletion")
            return f"it was, until the key {fingerprint(deleted)} was deleted in this boot"
        if served is None:
            return "no key was asked about"
        if isinstance(served, LabError):
            raise served
        if quoted != key_pcr_value(served):
            raise LabError(
                f"PCR {KEY_PCR} is not what the firmware would have left for the key "
                f"{fingerprint(served)}: the server has another key, or the PCR was extended since"
            )
        return f"the firmware put {fingerprint(served)} into PCR {KEY_PCR}, and nothing followed"

    def _replays(self, pcr: int) -> bool:
        events = [*self._coreboot, *self._payload]
        if self._expected.deleted_key:
            events.append(Event(KEY_PCR, hashlib.sha256(DELETION).digest()))
        return replay(events, pcr) == self._answer.pcrs[pcr]

    @cached_property
    def _coreboot(self) -> list[Event]:
        return list(coreboot_events(self._evidence.coreboot_log))

    @cached_property
    def _payload(self) -> list[Event]:
        return list(payload_events(self._evidence.payload_log))


def fingerprint(point: bytes) -> str:
    return hashlib.sha256(point).hexdigest()[:16]
