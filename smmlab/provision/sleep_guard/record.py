"""What the controller keeps of a host's sleep guard. It holds no password."""

import secrets

from pydantic import BaseModel, ConfigDict

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json
from smmlab.hosts.host import Host
from smmlab.hosts.vm.sleep import GUARD_RECORD

_PUT_BACK = "Put it back. Without it, the guard needs a new TPM: see docs/sleep-guard.md"


class Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


class Enrolment(Stored):
    enclave_key: bytes
    tpm_public: bytes
    salt: bytes
    deletion_digests: list[bytes]
    guesses: int
    password_source: int = 0  # the same for hosts that got their password from one file
    is_for_experiment: bool = False
    is_pinned: bool = False  # in the handler
    is_deleting: bool = False  # so that an interrupted deletion is finished


class GuardRecord(Stored):
    lockout_password: bytes  # without one, root could reset the count of guesses
    enrolment: Enrolment | None = None

    def save(self, host: Host) -> None:
        write_atomically(host.state / GUARD_RECORD, self.model_dump_json(indent=2), 0o600)


def stored_record(lab: Lab, host: str) -> GuardRecord | None:
    return read_json(lab.host_state(host) / GUARD_RECORD, GuardRecord, _PUT_BACK)


def require_record(host: Host) -> None:
    if stored_record(host.lab, host.name) is None:
        raise LabError(f"{host.state / GUARD_RECORD} is missing. {_PUT_BACK}")


def require_one_password(lab: Lab) -> None:
    names = sorted(path.parent.name for path in lab.state.glob(f"hosts/*/{GUARD_RECORD}"))
    sources = {
        name: record.enrolment.password_source
        for name in names
        if (record := stored_record(lab, name)) and record.enrolment
        if not record.enrolment.is_for_experiment
    }
    if len(set(sources.values())) > 1:
        raise UsageError(
            f"{', '.join(sources)} were not enrolled together, and one's password could cost "
            "another a guess. Name the hosts with --limit, or give --limit all"
        )


def read_record(host: Host) -> GuardRecord:
    stored = stored_record(host.lab, host.name)
    return stored or GuardRecord(lockout_password=secrets.token_hex(16).encode())
