"""Destroying a guarded key, and the quote that proves it."""

import secrets
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.stored_files import read_json
from smmlab.hosts.host import Host
from smmlab.provision.sleep_guard import tpm_key
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.record import Stored
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.tpm_quotes.enrolment import pinned_key
from smmlab.provision.tpm_quotes.evidence import Answer, ask_for_quote
from smmlab.provision.tpm_quotes.verify import (
    DELETION,
    KEY_PCR,
    fingerprint,
    key_pcr_value,
    require_fresh,
    require_signed,
)

_FOLDER = "deletions"


class DeletionProof(Stored):
    enclave_key: bytes
    nonce: bytes
    answer: Answer


def delete_key(host: Host, relay: Relay, enclave_key: bytes) -> Path:
    """Returns the proof's file. Each step can be repeated, and the first two each suffice."""
    tpm_key.remove_key(relay)
    ask_guard(relay, Action.DELETE)
    if ask_for_quote(host.shell, bytes(1)).pcrs[KEY_PCR] == key_pcr_value(enclave_key):
        tpm_key.extend_key_pcr(relay, DELETION)
    nonce = secrets.token_bytes(32)
    answer = ask_for_quote(host.shell, nonce)
    proof = DeletionProof(enclave_key=enclave_key, nonce=nonce, answer=answer)
    try:
        verify_proof(host, proof)
    except LabError as error:
        raise LabError(f"its key was deleted, but its TPM gives no proof: {error}") from None
    path = proof_file(host, enclave_key)
    write_atomically(path, proof.model_dump_json(indent=2))
    return path


def proof_file(host: Host, enclave_key: bytes) -> Path:
    return host.state / _FOLDER / f"{fingerprint(enclave_key)}.json"


def stored_proofs(host: Host) -> list[Path]:
    return sorted((host.state / _FOLDER).glob("*.json"))


def read_proof(path: Path) -> DeletionProof:
    proof = read_json(path, DeletionProof, "Put it back, or move it away")
    if proof is None:
        raise LabError(f"{path} is gone")
    return proof


def verify_proof(host: Host, proof: DeletionProof) -> str:
    """Each boot measures another key, so the PCR never again holds what the TPM's key needs."""
    pin = pinned_key(host)
    try:
        require_signed(proof.answer, pin)
    except LabError:
        raise LabError(
            "its quote was changed, or is from another TPM than the pinned one. "
            "If you have replaced the TPM, move the file away"
        ) from None
    require_fresh(proof.answer, proof.nonce)
    if proof.answer.pcrs[KEY_PCR] != key_pcr_value(proof.enclave_key, DELETION):
        raise LabError(f"PCR {KEY_PCR} does not show that key and then its deletion")
    return f"the pinned key quoted its deletion in PCR {KEY_PCR}"
