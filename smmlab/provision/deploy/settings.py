"""The inventory's `server_` variables, and the modes that they give a host."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from smmlab.core.errors import UsageError
from smmlab.core.inventory import Names, Variables, variable
from smmlab.core.modes import Mode, all_modes
from smmlab.core.monitor_settings import (
    USUAL_INTERVAL,
    USUAL_SLICE,
    Interval,
    MonitorMode,
    Slice,
    interval_microseconds,
)
from smmlab.firmware.cache import content_key
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.obstacles import mode_obstacles
from smmlab.hosts.software import require_supported, require_systemd
from smmlab.provision.deploy.monitor import schedule_file

Workers = Annotated[int, Field(ge=1, le=64)]
NO_SERVERS = ["none"]


class ServerModes(Variables):
    server_modes: Names = variable([], "The modes to deploy; all of them if empty, or `none`.")


class ServerSettings(ServerModes):
    """Deploy the TLS server in each mode, and nginx"""

    server_workers: Workers = variable(1, "Worker processes in each server, nginx too.")
    server_sign_group: Annotated[str, Field(pattern=r"^([a-z_][a-z0-9_-]{0,31})?$")] = variable(
        "", "A group whose members may sign with the key in SMM. Empty means root alone."
    )
    # MonitorSettings declares these.
    integrity_monitor: MonitorMode = "off"
    integrity_slice: Slice = USUAL_SLICE
    integrity_interval: Interval = USUAL_INTERVAL
    server_files: dict[str, str] = Field(description="What the role has rendered for each path.")

    @property
    def monitor_schedule(self) -> str:
        """Empty for a host with no monitor."""
        if self.integrity_monitor == "off":
            return ""
        return schedule_file(self.integrity_slice, interval_microseconds(self.integrity_interval))

    @property
    def configuration(self) -> str:
        return content_key(self.server_files, *filter(None, [self.monitor_schedule]))


def modes_of_host(
    host: Host, facts: Facts, names: Sequence[str], *, has_enclave: bool
) -> tuple[list[Mode], dict[str, str]]:
    """As `select_modes`, less those that its kind or its owner's use of it rules out."""
    modes, unavailable = select_modes(names, has_enclave=has_enclave, has_tpm=facts.has_tpm)
    if list(names) == NO_SERVERS:
        return modes, unavailable
    if not host.kind.is_dedicated:  # the lab has made or checked any other host's system
        require_systemd(host.name, host.shell)
        require_supported(host.name, facts)
    unavailable |= mode_obstacles(host, facts)
    return [mode for mode in modes if mode.name not in unavailable], unavailable


def select_modes(
    names: Sequence[str], *, has_enclave: bool, has_tpm: bool
) -> tuple[list[Mode], dict[str, str]]:
    """The modes to deploy, and why each other one is not."""
    if list(names) == NO_SERVERS:
        return [], dict.fromkeys(all_modes(), "this host has server_modes=none")
    if unknown := [name for name in names if name not in all_modes()]:
        raise UsageError(
            f"server_modes names {unknown[0]!r}; the modes are {', '.join(all_modes())}, "
            "or none by itself"
        )
    unavailable = {}
    for name, mode in all_modes().items():
        if names and name not in names:
            unavailable[name] = "it is not in this host's server_modes"
        elif mode.key_holder == "firmware" and not has_enclave:
            unavailable[name] = "the stock firmware has no enclave"
        elif mode.key_holder == "tpm" and not has_tpm:
            unavailable[name] = "this host has no TPM 2.0"
    return [mode for name, mode in all_modes().items() if name not in unavailable], unavailable
