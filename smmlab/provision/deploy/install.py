"""Installing the server's programs, units, users and software keys on a host."""

import hashlib
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, ValidationError

from smmlab.core.errors import UsageError
from smmlab.core.files import HostFile
from smmlab.core.inventory import Names, Variables, variable
from smmlab.core.modes import BIN_DIR, CONFIG_DIR, Mode, all_modes
from smmlab.firmware.cache import content_key
from smmlab.firmware.server import build_server, programs
from smmlab.hosts import deployed
from smmlab.hosts.deployed import units_of
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.obstacles import mode_obstacles
from smmlab.hosts.software import has_systemd, require_supported, require_systemd
from smmlab.hosts.sync import differing, sync_files, write_files
from smmlab.provision.deploy.tls_groups import NGINX_GROUPS_FILE, nginx_groups

Workers = Annotated[int, Field(ge=1, le=64)]
NO_SERVERS = ["none"]
_USERS = "/etc/sysusers.d/smmlab.conf"


class ServerModes(Variables):
    server_modes: Names = variable([], "The modes to deploy; all of them if empty, or `none`.")


class ServerSettings(ServerModes):
    """Deploy the TLS server in each mode, and nginx"""

    server_workers: Workers = variable(1, "Worker processes in each server, nginx too.")
    server_files: dict[str, str]  # what the role has rendered for each path on the host

    @property
    def configuration(self) -> str:
        return content_key(self.server_files)


def install_server(
    host: Host,
    settings: ServerSettings,
    *,
    facts: Facts,
    word_bits: int,
    has_enclave: bool,
) -> bool:
    """Returns whether anything changed."""
    mode_names, workers = settings.server_modes, settings.server_workers
    release, has_tpm = facts.release, facts.has_tpm
    modes, unavailable = modes_of_host(host, facts, mode_names, has_enclave=has_enclave)
    if mode_names == NO_SERVERS:
        return _install_nothing(host, unavailable)
    build = build_server(release, word_bits).path
    files = [HostFile(f"{BIN_DIR}/{p.name}", p.read_bytes(), 0o755) for p in programs(build)]
    files += [HostFile(path, text.encode()) for path, text in settings.server_files.items()]
    files += [_environment(mode, workers) for mode in modes]
    files.append(HostFile(NGINX_GROUPS_FILE, nginx_groups(release).encode()))
    files.append(_users(modes))
    deployment = deployed.Deployment(
        build=build.name,
        digest=hashlib.sha256(repr(files).encode()).hexdigest(),
        configuration=settings.configuration,
        workers=workers,
        mode_names=[mode.name for mode in modes],
        unavailable=unavailable,
    )
    record = HostFile(deployed.RECORD, deployment.model_dump_json(indent=2).encode())
    changed = differing(host.shell, [*files, record])
    if not changed:
        return False
    if has_tpm:
        host.install_tpm_packages()
    # The record goes first and returns last, so an interrupted installation is repeated.
    earlier = host.shell.run(["sh", "-c", 'cat "$1" && rm "$1"', "sh", deployed.RECORD])
    same_modes = _mode_names(earlier.output) == deployment.mode_names
    write_files(host.shell, [file for file in changed if file is not record])
    if not same_modes or any(file is not record and BIN_DIR not in file.path for file in changed):
        _activate(host, modes)
    sync_files(host.shell, [record])
    return True


def _mode_names(record: bytes) -> list[str] | None:
    try:
        return deployed.Deployment.model_validate_json(record).mode_names
    except ValidationError:
        return None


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


def _install_nothing(host: Host, unavailable: dict[str, str]) -> bool:
    deployment = deployed.Deployment(
        build="", digest="", workers=0, mode_names=[], unavailable=unavailable
    )
    record = HostFile(deployed.RECORD, deployment.model_dump_json(indent=2).encode())
    if not differing(host.shell, [record]):
        return False
    if has_systemd(host.shell) and host.shell.run(["test", "-e", _USERS]).status == 0:
        units = [unit for mode in all_modes().values() for unit in units_of(mode)]
        host.shell.run(["systemctl", "disable", "--now", *units]).check()
    return bool(sync_files(host.shell, [record]))


def _environment(mode: Mode, workers: int) -> HostFile:
    text = f"PORT={mode.port}\nKEY={deployed.key_argument(mode)}\nWORKERS={workers}\n"
    return HostFile(f"{CONFIG_DIR}/{mode.name}.env", text.encode())


def _users(modes: Sequence[Mode]) -> HostFile:
    lines = [f'u smmlab-{mode.name} - "smmlab server"\n' for mode in modes]
    return HostFile(_USERS, "".join([*lines, 'u smmlab-keyd - "smmlab key daemon"\n']).encode())


def _activate(host: Host, modes: Sequence[Mode]) -> None:
    host.shell.run(["systemd-sysusers", _USERS]).check()
    host.shell.run(["install", "-d", "-m", "0700", deployed.KEY_DIR]).check()
    for key_file in filter(None, (deployed.key_file(m) for m in modes if m.key_holder != "tpm")):
        host.shell.run([deployed.CTL, "keygen", key_file]).check()
    # A key in firmware is new at each boot, so that server waits for the lab's new certificate.
    at_boot = [unit for mode in modes if mode.key_holder != "firmware" for unit in units_of(mode)]
    dropped = [
        unit for mode in all_modes().values() if mode not in modes for unit in units_of(mode)
    ]
    if at_boot:
        host.shell.run(["systemctl", "enable", "--no-reload", *at_boot]).check()
    host.shell.run(["systemctl", "daemon-reload"]).check()
    if dropped:
        host.shell.run(["systemctl", "disable", "--now", *dropped]).check()
