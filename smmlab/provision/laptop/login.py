"""Reaching a laptop that has an image, and may run either that or its own system."""

import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from smmlab.core.places import Lab
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import lab_login

# Chosen at each connection, as a host may be off at first. Only another host key leads to the
# user's settings: after silence, they could meet the image just as its sshd starts.
_CHOOSE = """
if said=$({image} true 2>&1 </dev/null); then exec {image} "$@"; fi
case $said in *"Host key verification failed"*) exec {own} "$@" ;; esac
printf '%s\\n' "$said" >&2
exit 255
"""


@dataclass(frozen=True)
class _EitherSystem(SshTarget):
    image_command: tuple[str, ...] = ()

    def command(self) -> list[str]:
        own = shlex.join(super().command())
        return ["sh", "-c", _CHOOSE.format(image=shlex.join(self.image_command), own=own), "ssh"]


def login_config(lab: Lab, host: str) -> Path:
    """For `ssh -F`. It is written with the host's first image, and outlasts the image's file."""
    return lab.host_state(host) / "image_ssh_config"


def login_config_text(lab: Lab, target: SshTarget) -> str:
    route = {"HostName": target.address, **({"Port": str(target.port)} if target.port else {})}
    options = route | lab_login(lab, target.name)
    return "".join(f"{name} {value}\n" for name, value in options.items())


def with_image_login(target: SshTarget, lab: Lab) -> SshTarget:
    if not login_config(lab, target.name).exists():
        return target
    # The first value wins, so the user's settings still give the route: a port, a jump host.
    options = {**lab_login(lab, target.name), "ControlPath": "none", "LogLevel": "ERROR"}
    first = shlex.join(f"-o{name}={value}" for name, value in options.items())
    image = replace(target, user=None, key_file=None, arguments=f"{first} {target.arguments}")
    return _EitherSystem(**asdict(target), image_command=tuple(image.command()))
