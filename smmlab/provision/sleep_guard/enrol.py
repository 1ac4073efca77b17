"""Setting the passwords, once in each boot. The host is trusted at that moment."""

import hashlib
import json
import secrets
from collections.abc import Sequence

from smmlab.core.errors import LabError, UsageError
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.provision.sleep_guard import tpm_key
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.passwords import authorisation
from smmlab.provision.sleep_guard.record import Enrolment, read_record, require_record
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.tpm_key import NEW_KEY
from smmlab.provision.tpm_quotes.key_check import quoted_pcrs
from smmlab.provision.tpm_quotes.verify import FIRMWARE_PCR, KEY_PCR

# It guards nothing, and lets `wake` finish a sample that was interrupted.
EXPERIMENT_PASSWORD = "experiment"


def enrollable_key(host: Host, password: str, deletion_passwords: Sequence[str]) -> bytes:
    """The enclave's public key, unless an enrolment must be refused. It changes nothing."""
    if password in deletion_passwords:
        raise UsageError("the password is also one of the deletion passwords")
    relay = Relay(host.shell)
    relay.open_tpm()
    if tpm_key.has_lockout_password(relay):
        require_record(host)
    state = ask_guard(relay, Action.STATUS).state
    if state == "deleted":
        raise LabError(f"the key of {host.name} was deleted. {NEW_KEY}")
    # By the record too: a host that lied could get its count of guesses reset.
    old, key = read_record(host).enrolment, None if state != "not enrolled" else _enclave_key(host)
    if key is None or (old and old.is_pinned and old.enclave_key == key):
        raise LabError(f"{host.name} has been enrolled in this boot already. {NEW_KEY}")
    return key


def enrol(
    host: Host,
    password: str,
    deletion_passwords: Sequence[str],
    guesses: int,
    *,
    password_source: int = 0,
    for_experiment: bool = False,
) -> None:
    key = enrollable_key(host, password, deletion_passwords)
    relay, record = Relay(host.shell), read_record(host)
    pcrs = quoted_pcrs(host, key)
    host.allow_waking()

    record.save(host)  # before the TPM gets the lockout password
    salt = secrets.token_bytes(16)
    relay.open_tpm()
    public = tpm_key.replace_key(
        relay,
        authorisation(password, salt),
        pcrs[FIRMWARE_PCR] + pcrs[KEY_PCR],
        record.lockout_password,
        guesses,
    )
    record.enrolment = Enrolment(
        enclave_key=key,
        tpm_public=public,
        salt=salt,
        deletion_digests=[deletion_digest(authorisation(p, salt)) for p in deletion_passwords],
        guesses=guesses,
        password_source=password_source,
        is_for_experiment=for_experiment,
    )
    record.save(host)  # before the handler can wrap anything to it
    ask_guard(relay, Action.ENROL, tpm_key.point_in(public))
    record.enrolment.is_pinned = not for_experiment
    record.save(host)


def deletion_digest(stretched: bytes) -> bytes:
    return hashlib.sha256(stretched).digest()


def _enclave_key(host: Host) -> bytes:
    said = host.shell.run([deployed.CTL, "info", "--mode", "smm"]).check().stdout
    try:
        return bytes.fromhex(json.loads(said)["public_key"])
    except (ValueError, LookupError, TypeError):
        raise LabError(f"the enclave's public key cannot be read: {said[:100]!r}") from None
