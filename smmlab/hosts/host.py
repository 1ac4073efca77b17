"""One host of a lab, as the steps that act on it see it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.hosts.prompt import Prompt
from smmlab.hosts.shell import Session


def check_host_name(name: str) -> None:
    """It becomes a folder, a host name and part of a certificate."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}", name):
        raise UsageError(
            f"the host name {name!r} must be at most 63 letters, digits, dots, hyphens "
            "and underscores. Put its address in ansible_host"
        )


@dataclass(frozen=True)
class Host:
    lab: Lab
    name: str
    is_vm: bool
    address: str
    shell: Session
    say: Callable[[str], None]
    prompt: Prompt

    def __post_init__(self) -> None:
        check_host_name(self.name)

    @property
    def state(self) -> Path:
        return self.lab.host_state(self.name)
