"""The certificates that testssl.sh was shown. It checks their chains; we read the rest."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import dsa, ec, ed448, ed25519, rsa

from smmlab.results.scans import Certificate, Key
from smmlab.security.scan.target import as_ip
from smmlab.security.scan.testssl_findings import Finding, Findings, broken_scan
from smmlab.security.scan.trust_path import find_path, verifies


def read_certificates(
    findings: Findings, name: str, trusted: Sequence[x509.Certificate]
) -> list[Certificate]:
    """A server may have one for each kind of key."""
    try:
        return [
            _certificate(findings, match[1] or "", name, trusted)
            for match, _ in findings.matching(r"cert( <hostCert#\d+>)?")
        ]
    except (
        ValueError,
        UnsupportedAlgorithm,
        x509.DuplicateExtension,
        x509.InvalidVersion,
    ) as error:
        raise broken_scan(f"a certificate cannot be read: {error}") from None


def name_matches(name: str, listed: str) -> bool:
    listed = listed.lower().removesuffix(".")
    first, _, rest = name.partition(".")
    return listed == name or (not as_ip(name) and bool(first and rest) and listed == f"*.{rest}")


def _certificate(
    findings: Findings, which: str, name: str, trusted: Sequence[x509.Certificate]
) -> Certificate:
    leaf = _load(findings.require(f"cert{which}"))
    sent = []
    for _, found in findings.matching(rf"intermediate_cert <#\d+>{which}"):
        with suppress(ValueError, x509.InvalidVersion):  # it is then on no path
            sent.append(_load(found))
    path = find_path(leaf, sent, trusted)
    algorithms = (each.signature_hash_algorithm for each in path.signed)
    distrust = _distrust(findings, which, leaf)
    # OpenSSL follows the first issuer that was sent, and does not turn back from a dead end.
    if distrust and verifies(path):
        distrust = None
    names = _names(leaf)
    return Certificate(
        subject=leaf.subject.rfc4514_string(),
        issuer=leaf.issuer.rfc4514_string(),
        names=names,
        key=_key(leaf),
        signature_hashes=sorted({algorithm.name for algorithm in algorithms if algorithm}),
        not_after=leaf.not_valid_after_utc,
        sha256=leaf.fingerprint(hashes.SHA256()).hex(),
        name_matches=any(name_matches(name, listed) for listed in names),
        distrust=distrust,
    )


def _load(finding: Finding) -> x509.Certificate:
    body = re.sub(r"-----[A-Z ]+-----|\\n|\s", "", finding.text)
    return x509.load_der_x509_certificate(base64.b64decode(body))


def _names(leaf: x509.Certificate) -> list[str]:
    try:
        listed = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return [str(n.value) for n in leaf.subject.get_attributes_for_oid(x509.OID_COMMON_NAME)]
    addresses = listed.get_values_for_type(x509.IPAddress)
    # No client accepts an address that is listed as a DNS name.
    hosts = listed.get_values_for_type(x509.DNSName)
    return [f"DNS:{host}" if as_ip(host) else host for host in hosts] + list(map(str, addresses))


def _key(leaf: x509.Certificate) -> Key:
    match key := leaf.public_key():
        case ec.EllipticCurvePublicKey():
            return Key(name=f"EC {key.curve.name}", bits=key.key_size, elliptic=True)
        case ed25519.Ed25519PublicKey():
            return Key(name="Ed25519", bits=253, elliptic=True)
        case ed448.Ed448PublicKey():
            return Key(name="Ed448", bits=448, elliptic=True)
        case rsa.RSAPublicKey():
            return Key(name=f"RSA {key.key_size}", bits=key.key_size, elliptic=False)
        case dsa.DSAPublicKey():
            return Key(name=f"DSA {key.key_size}", bits=key.key_size, elliptic=False)
    raise ValueError("the rating has no rule for its kind of key")


def _distrust(findings: Findings, which: str, leaf: x509.Certificate) -> str | None:
    now = datetime.now(UTC)
    if now > leaf.not_valid_after_utc:
        return f"it expired on {leaf.not_valid_after_utc:%Y-%m-%d}"
    if now < leaf.not_valid_before_utc:
        return f"it is not valid until {leaf.not_valid_before_utc:%Y-%m-%d}"
    verdicts = [found for _, found in findings.matching(f"cert_chain_of_trust{which}")]
    if not verdicts:
        raise broken_scan("it has no result for the chain of trust")
    failure = next((found.text for found in verdicts if found.severity != "OK"), None)
    if failure is None:
        return None
    if leaf.issuer == leaf.subject:
        return "it is self-signed"
    if "chain incomplete" in failure or "self signed CA" in failure:
        return "its CA is unknown, or its chain is incomplete"
    return f"its chain {failure.strip(' .')}"
