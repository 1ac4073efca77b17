"""Reaching a laptop that has an image, and may run either that or its own system."""

import shlex
from pathlib import Path

from smmlab.core.places import Lab
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import lab_login


def login_config(lab: Lab, host: str) -> Path:
    """For `ssh -F`. It is written with the host's first image, and outlasts the image's file."""
    return lab.host_state(host) / "image_ssh_config"


def login_config_text(lab: Lab, target: SshTarget) -> str:
    route = {"HostName": target.address, **({"Port": str(target.port)} if target.port else {})}
    options = route | lab_login(lab, target.name)
    return "".join(f"{name} {value}\n" for name, value in options.items())


def image_arguments(lab: Lab, host: str) -> str:
    """ssh's arguments for logging in to that host's image, if it has ever had one."""
    if not login_config(lab, host).exists():
        return ""
    options = {**lab_login(lab, host), "LogLevel": "ERROR"}
    return shlex.join(f"-o{name}={value}" for name, value in options.items())
