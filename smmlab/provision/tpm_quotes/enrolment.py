"""Pinning a host's attestation key. The host is trusted at that moment, and never again."""

import secrets
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_pem_public_key,
)

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_stored
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.provision.tpm_quotes.evidence import ask_for_quote

_PIN = "attestation-key.pem"


def pin_file(host: Host) -> Path:
    return host.state / _PIN


def must_have_tpm(host: Host) -> bool:
    """By the lab's own records, so that a host cannot get out of a check by hiding its TPM."""
    defined = host.is_defined_with_tpm()
    return pin_file(host).exists() if defined is None else defined


def require_tpm(host: Host, facts: Facts) -> None:
    if must_have_tpm(host) and not facts.has_tpm:
        raise LabError(
            "it shows no TPM 2.0, though it had one. If you removed that, run "
            "`smmlab attest --enrol`"
        )


def needs_enrolment(host: Host, facts: Facts) -> bool:
    """A host that can have no enclave is never attested, so its TPM's identity is not asked for."""
    return facts.has_tpm and host.kind.may_send_smi and not pin_file(host).exists()


def enrol(host: Host) -> None:
    x, y = map(int.from_bytes, ask_for_quote(host.shell, secrets.token_bytes(32)).key)
    try:
        key = ec.EllipticCurvePublicNumbers(x, y, ec.SECP256R1()).public_key()
    except ValueError:
        raise LabError("the TPM's attestation key is not a point of P-256") from None
    write_atomically(
        pin_file(host), key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    host.say("its TPM's attestation key is now pinned")


def pinned_key(host: Host) -> ec.EllipticCurvePublicKey:
    key = stored_pin(host.lab, host.name)
    if key is None:
        raise LabError("it has not been enrolled. Run `smmlab attest --enrol`")
    return key


def stored_pin(lab: Lab, host: str) -> ec.EllipticCurvePublicKey | None:
    advice = "Put it back or, if you trust the host as it is now, run `smmlab attest --enrol`"
    return read_stored(lab.host_state(host) / _PIN, _parse_key, advice)


def _parse_key(pem: bytes) -> ec.EllipticCurvePublicKey:
    key = load_pem_public_key(pem)
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise ValueError("not an EC key")
    return key
