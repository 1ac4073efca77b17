"""Where each key was first shown. One that should be new at each boot must never come back."""

from pathlib import Path

from pydantic import BaseModel

from smmlab.core.errors import LabError
from smmlab.core.files import locked, write_json
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json

EVERY_BOOT = "every boot"


class KeyOrigin(BaseModel):
    host: str
    boot_id: str | None  # None outside the enclave, and EVERY_BOOT for a lasting key inside it


def read_key_history(lab: Lab) -> dict[str, KeyOrigin] | None:
    advice = "Put it back, or delete it: the lab then forgets which keys it has been shown"
    return read_json(_file(lab), dict[str, KeyOrigin], advice)


def note_key(lab: Lab, fingerprint: str, origin: KeyOrigin) -> None:
    """Raises if it is offered as an enclave's key, and was first shown elsewhere."""
    with locked(lab.state / ".shown-keys.lock"):
        shown = read_key_history(lab) or {}
        first = shown.setdefault(fingerprint, origin)
        write_json(_file(lab), {key: each.model_dump() for key, each in shown.items()})
    if origin.boot_id is None or first == origin:
        return
    if first.boot_id is None:
        raise LabError(f"it is a key that {first.host} has shown for a mode outside the enclave")
    if first.boot_id == origin.boot_id == EVERY_BOOT:
        raise LabError(
            f"it is the lasting key of {first.host}, so the two have one TPM's seed. If you have "
            f"only renamed the host, delete that name's entries from {_file(lab)}"
        )
    where = "in an earlier boot" if first.host == origin.host else f"as the key of {first.host}"
    raise LabError(
        f"the same key was shown {where}, so others may be able to make it too. If you have "
        "only renamed the host or used kexec, reboot it for a new key"
    )


def _file(lab: Lab) -> Path:
    return lab.state / "shown-keys.json"
