"""The passwords of the inventory's hosts, which only this process's memory holds.

Command lines and routes get stored and shown, so they name a host and never hold its passwords.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

_ASKPASS = Path(__file__).with_name("askpass.sh")


@dataclass(frozen=True)
class Passwords:
    ssh: str = field(default="", repr=False)
    become: str = field(default="", repr=False)
    ssh_prompt: str = ""


_known: dict[str, Passwords] = {}


def remember_passwords(host: str, passwords: Passwords) -> None:
    _known[host] = passwords


def passwords_of(host: str) -> Passwords:
    return _known.get(host, Passwords())


def ssh_environment(host: str) -> dict[str, str]:
    """The environment in which ssh gets that host's password."""
    passwords = passwords_of(host)
    if not passwords.ssh:
        return dict(os.environ)
    return {
        **os.environ,
        "SSH_ASKPASS": str(_ASKPASS),
        "SSH_ASKPASS_REQUIRE": "force",
        "SMMLAB_SSH_PASSWORD": passwords.ssh,
        "SMMLAB_SSH_PROMPT": passwords.ssh_prompt or "assword",
    }
