"""The SSH keys that a lab makes: its own login key, and a host key for each disk it builds."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.core.state_folder import make_state_folder
from smmlab.core.stored_files import DamagedFileError, parse_text, read_stored

_LOGIN_KEY = "ssh/id_ed25519"
_HOST_KEY = "ssh_host_ed25519_key"
_ADVICE = (
    "Put it back. If you have no copy, run `smmlab down`, delete it and run `smmlab up`: {} then "
    "needs a new disk, so new software keys. `up` makes a VM's, and `smmlab image` a laptop's"
)


@dataclass(frozen=True)
class SshKey:
    private: Path
    public: str


def login_key_file(lab: Lab) -> Path:
    return _ensure_key(lab, lab.state / _LOGIN_KEY)


def login_key(lab: Lab) -> SshKey:
    path = login_key_file(lab)
    return SshKey(path, cast(str, stored_login_key(lab)))


def host_key(lab: Lab, host: str) -> SshKey:
    """Pinned in the host's known_hosts before the host has ever booted."""
    path = _ensure_key(lab, lab.host_state(host) / _HOST_KEY)
    known_hosts(lab, host)
    return SshKey(path, cast(str, stored_host_key(lab, host)))


def known_hosts(lab: Lab, host: str) -> Path:
    """Written again from the host's key, so that either file is enough to know the host by."""
    path = lab.host_state(host) / "known_hosts"
    with suppress(DamagedFileError):
        if public := stored_host_key(lab, host):
            write_atomically(path, f"{host} {public}\n")
    return path


def stored_login_key(lab: Lab) -> str | None:
    """Its public half, if it has been made."""
    advice = _ADVICE.format("each system that the lab built")
    return read_stored(lab.state / _LOGIN_KEY, _public_half, advice)


def stored_host_key(lab: Lab, host: str) -> str | None:
    return read_stored(lab.host_state(host) / _HOST_KEY, _public_half, _ADVICE.format(host))


def require_whole_keys(lab: Lab, host: str) -> None:
    """If the lab built that host's system, raises for a damaged key that logging in needs."""
    if stored_host_key(lab, host):
        stored_login_key(lab)


def _ensure_key(lab: Lab, path: Path) -> Path:
    make_state_folder(lab)
    with locked(path.with_name(f".{path.name}.lock")):
        if not path.exists():
            pem = Ed25519PrivateKey.generate().private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.OpenSSH,
                serialization.NoEncryption(),
            )
            write_atomically(path, pem, mode=0o600)
        elif path.stat().st_mode & 0o077:  # a lab that was copied; ssh would refuse its key
            path.chmod(0o600)
    return path


def _public_half(pem: bytes) -> str:
    if not parse_text(pem).endswith("\n"):
        raise ValueError("ssh refuses a key without its last newline")
    public = serialization.load_ssh_private_key(pem, None).public_key()
    line = public.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return line.decode()
