"""The attestation of one host. It starts and mends nothing, as that could hide what it seeks."""

import json
import secrets
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from smmlab import __version__
from smmlab.core.errors import LabError, NotAvailableError
from smmlab.core.modes import Mode
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.provenance import machine_fields
from smmlab.provision.deploy.routes import connect, routes_to
from smmlab.provision.deploy.settings import select_modes
from smmlab.provision.sleep_guard.deletion import read_proof, stored_proofs, verify_proof
from smmlab.provision.sleep_guard.sleep_and_wake import advice_for_no_handshake
from smmlab.provision.tpm_quotes.enrolment import enrol, pin_file, pinned_key, require_tpm
from smmlab.provision.tpm_quotes.evidence import gather
from smmlab.provision.tpm_quotes.verify import KEY_PCR, Expected, failures, judge, point_of
from smmlab.results.attestations import Attestation
from smmlab.results.inspections import Check


def attest_host(
    host: Host, manifest: Path | None, mode_names: Sequence[str], *, enrolling: bool
) -> Attestation:
    """`manifest` describes the firmware that the inventory gives the host, or is None for stock."""
    started, found = datetime.now(UTC), machine_fields(host)
    try:
        facts = read_facts(host.shell)
        found |= machine_fields(host, facts)
        found["build"] = {"firmware": facts.firmware_version}
        host.require(host.kind.may_send_smi, "asked to attest an enclave")
        if enrolling and not facts.has_tpm:
            pin_file(host).unlink(missing_ok=True)
        require_tpm(host, facts)
        if not facts.has_tpm:
            raise NotAvailableError("it has no TPM 2.0")
        if enrolling:
            enrol(host)
        build_id, measurements = _reference(manifest)
        mode = _enclave_mode(mode_names)
        nonce = secrets.token_bytes(32)
        pin, served = pinned_key(host), _served_key(host, mode)
        evidence = gather(host.shell, nonce)
        deletions, deleted = _check_deletions(host, evidence.answer.pcrs[KEY_PCR])
        expected = Expected(pin, nonce, build_id, measurements, served, deleted)
        checks = [*judge(evidence, expected), *deletions]
        failed, success = failures(checks), "deleted" if deleted else "passed"
        found |= {
            "outcome": "failed" if failed else success,
            "reason": "\n".join(failed) or None,
            "build_id": build_id,
            "checks": checks,
            "pcrs": [value.hex() for value in evidence.answer.pcrs],
        }
    except LabError as error:
        outcome = "not available" if isinstance(error, NotAvailableError) else "failed"
        found |= {"outcome": outcome, "reason": str(error)}
    names = {"time": started, "lab": host.lab.name, "smmlab": __version__, "host": host.name}
    return Attestation.model_validate(names | found)


def _check_deletions(host: Host, key_pcr: bytes) -> tuple[list[Check], bytes | None]:
    """A check of each stored proof, and this boot's key if one of them is about that."""
    checks, deleted = [], None
    for path in stored_proofs(host):
        name = f"The key {path.stem} was deleted"
        try:
            proof = read_proof(path)
            checks.append(Check(name=name, holds=True, detail=verify_proof(host, proof)))
            if proof.answer.pcrs[KEY_PCR] == key_pcr:
                deleted = proof.enclave_key
        except LabError as error:
            checks.append(Check(name=name, holds=False, detail=f"by {path}: {error}"))
    return checks, deleted


def _reference(manifest: Path | None) -> tuple[str, dict[str, str]]:
    if manifest is None:
        raise NotAvailableError("the stock firmware has no enclave")
    try:
        stated = json.loads(manifest.read_bytes())
        build_id, measurements = str(stated["build_id"]), dict(stated.get("measurements", {}))
    except (OSError, ValueError, LookupError, TypeError):
        raise LabError(f"{manifest} cannot be read. Run `smmlab up`") from None
    if not measurements:
        raise NotAvailableError(f"build {build_id} does not measure itself")
    return build_id, measurements


def _enclave_mode(names: Sequence[str]) -> Mode:
    """The inventory decides, since a host could falsely say that it has no such server."""
    modes, _ = select_modes(names, has_enclave=True, has_tpm=True)
    mode = next((mode for mode in modes if mode.key_holder == "firmware"), None)
    if mode is None:
        raise NotAvailableError("none of its server_modes has its key in the enclave")
    return mode


def _served_key(host: Host, mode: Mode) -> bytes | LabError:
    """Gets the key as a client does. The handshake proves that the server can sign with it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with (
            routes_to(host, [mode]) as routes,
            connect(routes[mode]) as plain,
            context.wrap_socket(plain) as client,
        ):
            served = client.getpeercert(binary_form=True) or b""
        key = x509.load_der_x509_certificate(served).public_key()
    except (OSError, ValueError) as error:
        advice = advice_for_no_handshake(host, mode)
        return LabError(f"mode {mode.name} completes no handshake ({error}). {advice}")
    try:
        return point_of(key)
    except LabError as error:
        return error
