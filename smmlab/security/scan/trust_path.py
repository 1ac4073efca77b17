"""Which of the certificates that a server sends a client would rely on."""

import subprocess
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding

from smmlab.core.process import find_program

# A path is first sought without any of these hashes, then without MD5, and then with any.
_AVOIDED_HASHES = (("md5", "sha1"), ("md5",), ())


class TrustPath(NamedTuple):
    signed: list[x509.Certificate]  # the leaf, then its issuers; nothing rests on a root's own
    root: x509.Certificate | None  # None if the path ends at no trusted authority


def find_path(
    leaf: x509.Certificate, sent: Sequence[x509.Certificate], trusted: Sequence[x509.Certificate]
) -> TrustPath:
    """The best path to a trusted authority, or else as far as the leaf's issuers were sent."""
    now = datetime.now(UTC)
    issuers = [each for each in sent if not _is_issued_by(each, each)]
    current = [each for each in issuers if _is_valid_at(each, now)]
    roots = sorted(trusted, key=lambda each: not _is_valid_at(each, now))
    for avoided in _AVOIDED_HASHES:
        usable = [each for each in current if _hash_name(each) not in avoided]
        if (path := _search(leaf, usable, roots)).root:
            return path
    return _search(leaf, issuers, roots)


def verifies(path: TrustPath) -> bool:
    """Whether OpenSSL accepts this path for a server, when it is shown no other."""
    if path.root is None:
        return False
    files = {"leaf": path.signed[:1], "sent": path.signed, "root": [path.root]}
    argv = [find_program("openssl"), "verify", "-purpose", "sslserver"]
    argv += ["-trusted", "root", "-untrusted", "sent", "leaf"]
    with tempfile.TemporaryDirectory(prefix="smmlab-scan-") as folder:
        for name, certificates in files.items():
            pems = (each.public_bytes(Encoding.PEM) for each in certificates)
            Path(folder, name).write_bytes(b"".join(pems))
        return subprocess.run(argv, cwd=folder, capture_output=True, check=False).returncode == 0


def _search(
    leaf: x509.Certificate, issuers: Sequence[x509.Certificate], roots: Sequence[x509.Certificate]
) -> TrustPath:
    """Breadth first, with each certificate used once, since authorities may sign each other."""
    unused = list(issuers)
    paths = [[leaf]]
    for path in paths:
        for root in roots:
            if _is_issued_by(path[-1], root):
                return TrustPath(path, root)
        for issuer in [each for each in unused if _is_issued_by(path[-1], each)]:
            unused.remove(issuer)
            paths.append([*path, issuer])
    return TrustPath(paths[-1], None)


def _is_issued_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    if certificate.issuer != issuer.subject:
        return False
    try:
        certificate.verify_directly_issued_by(issuer)
    except InvalidSignature:
        return False
    except (ValueError, TypeError, UnsupportedAlgorithm):
        # The library checks no signature with an old hash.
        return _keys_may_match(certificate, issuer)
    return True


def _keys_may_match(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        wanted = certificate.extensions.get_extension_for_class(x509.AuthorityKeyIdentifier)
        actual = issuer.extensions.get_extension_for_class(x509.SubjectKeyIdentifier)
    except (x509.ExtensionNotFound, x509.DuplicateExtension, ValueError):
        return True
    return wanted.value.key_identifier in (None, actual.value.digest)


def _is_valid_at(certificate: x509.Certificate, time: datetime) -> bool:
    return certificate.not_valid_before_utc <= time <= certificate.not_valid_after_utc


def _hash_name(certificate: x509.Certificate) -> str | None:
    try:
        algorithm = certificate.signature_hash_algorithm
    except UnsupportedAlgorithm:
        return "md5"  # MD2 and MD4 are no better
    return algorithm.name if algorithm else None
