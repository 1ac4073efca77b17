"""Learning which key each mode serves."""

from dataclasses import dataclass, field

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.hosts import deployed
from smmlab.hosts.vm.network import LOOPBACK
from smmlab.provision.sleep_guard.sleep_and_wake import advice_for_no_handshake
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.key_search import SCALAR_SIZE, is_distinctive
from smmlab.security.audit.tpm_keys import scalar_of


@dataclass
class Key:
    public: ec.EllipticCurvePublicKey
    scalar: bytes | None = field(default=None, repr=False)  # None until it is seen in SMRAM


def served_key(audited: AuditedHost, mode: Mode) -> Key:
    key = Key(_handshake(audited, mode))
    if mode.key_holder == "tpm":
        key.scalar = scalar_of(audited.host, mode, key.public)
    elif path := deployed.key_file(mode):
        try:
            private = load_pem_private_key(audited.probe.secret_file(path), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise LabError(f"{path} is not an unencrypted private key in PEM") from None
        if (
            not isinstance(private, ec.EllipticCurvePrivateKey)
            or private.public_key() != key.public
        ):
            raise LabError(f"mode {mode.name} does not serve the key in {path}. Run `smmlab up`")
        key.scalar = private.private_numbers().private_value.to_bytes(SCALAR_SIZE)
        if not is_distinctive(key.scalar):
            raise LabError(f"the key in {path} is too regular to be told from other memory")
    return key


def _handshake(audited: AuditedHost, mode: Mode) -> ec.EllipticCurvePublicKey:
    """A handshake proves that the key is in use, and leaves in memory whatever signing leaves."""
    done = audited.host.shell.run(["openssl", "s_client", "-connect", f"{LOOPBACK}:{mode.port}"])
    if done.status != 0 or b"BEGIN CERTIFICATE" not in done.output:
        said = done.stderr.strip().rpartition("\n")[2]
        advice = advice_for_no_handshake(audited.host, mode)
        raise LabError(f"mode {mode.name} completes no handshake ({said}). {advice}")
    public = x509.load_pem_x509_certificate(done.output).public_key()
    if not isinstance(public, ec.EllipticCurvePublicKey) or public.curve.name != "secp256r1":
        raise LabError(f"mode {mode.name} does not serve a P-256 key")
    return public
