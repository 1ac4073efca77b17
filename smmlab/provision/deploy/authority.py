"""The lab's certificate authority."""

import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from smmlab.core.errors import LabError
from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.core.state_folder import make_state_folder
from smmlab.core.stored_files import DamagedFileError, read_stored

_PEM = serialization.Encoding.PEM
_AUTHORITY_LIFE = timedelta(days=20 * 365)
_SERVER_LIFE = timedelta(days=365)
_RENEW_BEFORE = timedelta(days=30)
# A command that renews these starts with at least six days of them left.
_ONE_BOOT_LIFE = timedelta(days=7)
ONE_BOOT_RENEW_BEFORE = timedelta(days=6)
_CLOCK_SKEW = timedelta(days=1)
_NEW_AUTHORITY = (
    "Put it back. If you have no copy, delete its folder and run `smmlab up` for a new CA, which "
    "clients must then be told to trust"
)


def authority_certificate(lab: Lab) -> Path:
    return lab.state / "ca" / "ca.crt"


def stored_certificate(lab: Lab) -> x509.Certificate | None:
    advice = "Delete it and run `smmlab up`, which makes it again, for the same name and key"
    return read_stored(authority_certificate(lab), x509.load_pem_x509_certificate, advice)


def stored_key(lab: Lab) -> ec.EllipticCurvePrivateKey | None:
    return read_stored(_key_file(lab), parse_private_key, _NEW_AUTHORITY)


def _key_file(lab: Lab) -> Path:
    return authority_certificate(lab).with_suffix(".key")


def parse_private_key(pem: bytes) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(pem, None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ValueError("not an EC key")
    return key


def private_key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def is_in_date(certificate: x509.Certificate) -> bool:
    """False too for one that was made while the clock was ahead, and is not yet valid."""
    margin = ONE_BOOT_RENEW_BEFORE if _is_short(certificate) else _RENEW_BEFORE
    last_use = certificate.not_valid_after_utc - margin
    return certificate.not_valid_before_utc <= datetime.now(UTC) < last_use


def _is_short(certificate: x509.Certificate) -> bool:
    life = certificate.not_valid_after_utc - certificate.not_valid_before_utc
    return life <= _ONE_BOOT_LIFE + _CLOCK_SKEW


class Authority:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        make_state_folder(lab)
        with locked(authority_certificate(lab).with_name(".lock")):
            self._certificate = stored_certificate(lab) or _create(lab)
            if not is_in_date(self._certificate):
                # With the same name and key, so clients that trust the old one need no change.
                self._certificate = _certify(lab, self._key)

    @cached_property
    def _key(self) -> ec.EllipticCurvePrivateKey:
        """Read only to issue, so that certificates which still serve do not need it."""
        key = stored_key(self._lab)
        if key is None or key.public_key() != self._certificate.public_key():
            cause = "it is not the key of ca.crt" if key else "it is gone"
            raise DamagedFileError(_key_file(self._lab), cause, _NEW_AUTHORITY)
        return key

    def issue(self, request: bytes, names: Sequence[str], *, one_boot: bool = False) -> bytes:
        """The request contributes only its key: a host does not choose its own names."""
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        life = _ONE_BOOT_LIFE if one_boot else _SERVER_LIFE
        return (
            _unsigned_certificate(names[0], proven_key(request), life, authority=False)
            .issuer_name(self._certificate.subject)
            .add_extension(issuer, critical=False)
            .add_extension(alternative_names(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self._key, hashes.SHA256())
            .public_bytes(_PEM)
        )

    def is_still_valid(
        self, installed: bytes, request: bytes, names: Sequence[str], *, one_boot: bool = False
    ) -> bool:
        """Whether a host's certificate is ours, for this key and these names, and will last."""
        try:
            certificate = x509.load_pem_x509_certificate(installed)
            certificate.verify_directly_issued_by(self._certificate)
        except (ValueError, InvalidSignature):
            return False
        listed = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        return (
            certificate.public_key() == proven_key(request)
            and listed.value == alternative_names(names)
            and _is_short(certificate) == one_boot
            and is_in_date(certificate)
        )


def proven_key(request: bytes) -> CertificatePublicKeyTypes:
    try:
        parsed = x509.load_pem_x509_csr(request)
    except ValueError as error:
        raise LabError(f"the certificate request cannot be read: {error}") from None
    if not parsed.is_signature_valid:
        raise LabError("the certificate request is not signed by the key that it names")
    return parsed.public_key()


def alternative_names(names: Sequence[str]) -> x509.SubjectAlternativeName:
    def entry(name: str) -> x509.GeneralName:
        try:
            return x509.IPAddress(ipaddress.ip_address(name))
        except ValueError:
            return x509.DNSName(name)

    return x509.SubjectAlternativeName([entry(name) for name in dict.fromkeys(names)])


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _unsigned_certificate(
    subject: str, key: CertificatePublicKeyTypes, life: timedelta, *, authority: bool
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(_name(subject))
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + life)
        .add_extension(x509.BasicConstraints(authority, 0 if authority else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
    )


def _create(lab: Lab) -> x509.Certificate:
    """An existing key is kept, as it cannot be made again."""
    key = stored_key(lab) or ec.generate_private_key(ec.SECP256R1())
    write_atomically(_key_file(lab), private_key_pem(key), mode=0o600)
    return _certify(lab, key)


def _certify(lab: Lab, key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    # Two labs' authorities must not share a name, or a client that trusts both mixes them up.
    title = (
        f"smmlab CA {x509.SubjectKeyIdentifier.from_public_key(key.public_key()).digest[:4].hex()}"
    )
    unsigned = _unsigned_certificate(title, key.public_key(), _AUTHORITY_LIFE, authority=True)
    certificate = unsigned.issuer_name(_name(title)).sign(key, hashes.SHA256())
    write_atomically(authority_certificate(lab), certificate.public_bytes(_PEM))
    return certificate
