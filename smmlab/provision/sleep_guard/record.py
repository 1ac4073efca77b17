"""What the controller keeps of a host's sleep guard. It holds no password."""

import secrets

from pydantic import BaseModel, ConfigDict

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json
from smmlab.hosts.host import Host

_FILE = "sleep-guard.json"


class Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


class Enrolment(Stored):
    enclave_key: bytes
    tpm_public: bytes
    salt: bytes
    deletion_digests: list[bytes]
    guesses: int
    is_for_experiment: bool = False
    is_pinned: bool = False  # in the handler
    is_deleting: bool = False  # so that an interrupted deletion is finished


class GuardRecord(Stored):
    lockout_password: bytes  # without one, root could reset the count of guesses
    enrolment: Enrolment | None = None

    def save(self, host: Host) -> None:
        write_atomically(host.state / _FILE, self.model_dump_json(indent=2), 0o600)


def stored_record(lab: Lab, host: str) -> GuardRecord | None:
    advice = "Put it back. Without it, the guard needs a new TPM: see docs/sleep-guard.md"
    return read_json(lab.host_state(host) / _FILE, GuardRecord, advice)


def read_record(host: Host) -> GuardRecord:
    stored = stored_record(host.lab, host.name)
    return stored or GuardRecord(lockout_password=secrets.token_hex(16).encode())
