"""Putting a guarded host to sleep, and getting its key back."""

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.firmware.rom.image import SLEEP_GUARD
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.host import Host
from smmlab.provision.sleep_guard import tpm_key
from smmlab.provision.sleep_guard.deletion import delete_key, proof_file
from smmlab.provision.sleep_guard.enrol import EXPERIMENT_PASSWORD, deletion_digest
from smmlab.provision.sleep_guard.handler import Action, GuardStatus, ask_guard, read_point, unlock
from smmlab.provision.sleep_guard.passwords import authorisation
from smmlab.provision.sleep_guard.record import Enrolment, GuardRecord, read_record, require_record
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.tpm_key import NEW_KEY
from smmlab.provision.sleep_guard.tpm_session import TpmError


def require_way_back(host: Host, relay: Relay) -> None:
    """The firmware locks the key at any suspend. This refuses one that would lose it."""
    status = ask_guard(relay, Action.STATUS)
    if status.state == "not enrolled" or is_left_by_experiment(host, status):
        raise LabError(
            f"{host.name} has no password in this boot, so a sleep would wipe its key. "
            "Run `smmlab sleep --enrol`"
        )
    if status.state == "unlocked":
        enrolment = _enrolment(host, read_record(host), status)
        relay.open_tpm()
        if why := tpm_key.why_it_cannot_unwrap(relay, enrolment.tpm_public, enrolment.guesses):
            raise LabError(f"{why}, so a sleep would lose the key of {host.name}. {NEW_KEY}")


def is_left_by_experiment(host: Host, status: GuardStatus) -> bool:
    record = read_record(host)
    is_live = status.state in ("locked", "unlocked") and _is_for_this_boot(record, status)
    return is_live and record.enrolment is not None and record.enrolment.is_for_experiment


def advice_for_no_handshake(host: Host, mode: Mode) -> str:
    if mode.is_in_firmware and has_feature(host, SLEEP_GUARD):
        state = ask_guard(Relay(host.shell), Action.STATUS).state
        if state == "locked":
            return "Its key has been locked since a sleep. Run `smmlab wake`"
        if state == "deleted":
            return f"Its key was deleted. {NEW_KEY}"
    return "Run `smmlab up`"


def unlock_key(host: Host, relay: Relay, password: str) -> bool:
    """Returns whether the key was locked. Raises unless it is there afterwards."""
    record, status = read_record(host), ask_guard(relay, Action.STATUS)
    if status.state == "not enrolled":
        return False
    if status.state == "deleted" and not _is_for_this_boot(record, status):
        raise LabError(f"the key of {host.name} was wiped, as it slept with no password. {NEW_KEY}")
    enrolment = _enrolment(host, record, status)
    if (proof := proof_file(host, enrolment.enclave_key)).exists():
        raise LabError(f"the key of {host.name} was deleted, as {proof} proves. {NEW_KEY}")
    if enrolment.is_for_experiment:
        password = EXPERIMENT_PASSWORD
        if status.state == "unlocked":  # only an unlocking ends its enrolment
            status = ask_guard(relay, Action.LOCK)
    stretched = authorisation(password, enrolment.salt)
    relay.open_tpm()
    is_doomed = enrolment.is_deleting or status.state == "deleted"
    if is_doomed or deletion_digest(stretched) in enrolment.deletion_digests:
        raise _delete(host, relay, record, enrolment)
    if status.state == "unlocked":
        return False

    read_point(status.exchange)  # damage must not cost a guess
    try:
        secret = tpm_key.shared_secret(relay, enrolment.tpm_public, stretched, status.exchange)
    except tpm_key.WrongPasswordError:
        if (left := enrolment.guesses - tpm_key.wrong_guesses(relay)) <= 0:
            raise _delete(host, relay, record, enrolment, "no guesses are left, so ") from None
        counted = "1 guess is" if left == 1 else f"{left} guesses are"
        raise LabError(
            f"the password is wrong, and the key of {host.name} stays locked. {counted} left"
        ) from None
    _forgive_guesses(host, relay, record, enrolment)
    channel = ask_guard(relay, Action.OPEN_CHANNEL).channel
    unlock(relay, channel, secret, ends_enrolment=enrolment.is_for_experiment)
    return True


def guesses_left(host: Host, relay: Relay, status: GuardStatus) -> int:
    enrolment = _enrolment(host, read_record(host), status)
    relay.open_tpm()
    return max(0, enrolment.guesses - tpm_key.wrong_guesses(relay))


def _forgive_guesses(host: Host, relay: Relay, record: GuardRecord, enrolment: Enrolment) -> None:
    try:
        if tpm_key.wrong_guesses(relay):
            tpm_key.reset_guesses(relay, enrolment.tpm_public, record.lockout_password)
    except TpmError:
        host.say("its wrong guesses still count, as someone has tried the TPM's lockout password")


def _delete(
    host: Host, relay: Relay, record: GuardRecord, enrolment: Enrolment, why: str = ""
) -> LabError:
    enrolment.is_deleting = True
    record.save(host)
    proof = delete_key(host, relay, enrolment.enclave_key)
    return LabError(f"{why}the key of {host.name} is now deleted, as {proof} proves. {NEW_KEY}")


def _is_for_this_boot(record: GuardRecord, status: GuardStatus) -> bool:
    enrolment = record.enrolment
    return enrolment is not None and tpm_key.point_in(enrolment.tpm_public) == status.tpm_key


def _enrolment(host: Host, record: GuardRecord, status: GuardStatus) -> Enrolment:
    if record.enrolment is None or not _is_for_this_boot(record, status):
        require_record(host)
        raise LabError(
            f"the sleep guard of {host.name} has pinned a key that this lab did not enrol, so "
            f"no password of the lab's can unlock it. {NEW_KEY}"
        )
    return record.enrolment
