"""What a host's modes need beyond the role's templates: programs, settings, users and units."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from smmlab.core.errors import UsageError
from smmlab.core.modes import BIN_DIR, CONFIG_DIR, LIB_DIR, Mode, all_modes
from smmlab.core.packages import package_list
from smmlab.firmware.cache import is_cached
from smmlab.firmware.server import build_server, programs, server_build_name
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts import deployed
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.probe import WantedFile
from smmlab.provision.deploy.monitor import NO_KVM, NO_KVM_FILE
from smmlab.provision.deploy.references import reference_file, reference_text
from smmlab.provision.deploy.settings import NO_SERVERS, ServerSettings, modes_of_host
from smmlab.provision.deploy.tls_groups import NGINX_GROUPS_FILE, nginx_groups

_PATH_DIR = "/usr/local/bin"
# ssh-agent loads a module only from the system's folders of libraries.
_PKCS11_FILE = "/usr/local/lib/smmlab-pkcs11.so"
_USERS_FILE = "/etc/sysusers.d/smmlab.conf"


class ServerPlan(BaseModel):
    packages: list[str] = []
    files: list[WantedFile] = []
    users: list[str] = []
    enabled_units: list[str] = []
    disabled_units: list[str] = []
    record: deployed.Deployment
    is_built: bool = True


def plan_servers(
    host: Host,
    facts: Facts,
    server: ServerSettings,
    firmware: FirmwareSettings,
    folders: Sequence[WantedFile],
    *,
    may_build: bool,
) -> ServerPlan:
    has_enclave = facts.build_id is not None and not firmware.is_stock
    modes, unavailable = modes_of_host(host, facts, server.server_modes, has_enclave=has_enclave)
    unwanted = _units([mode for mode in all_modes().values() if mode not in modes])
    has_signd = server.server_sign_group and any(mode.is_in_firmware for mode in modes)
    has_monitor = server.monitor_schedule and has_enclave
    if has_monitor and not modes:
        raise UsageError(
            f"{host.name} has an integrity_monitor, which server_modes=none leaves out"
        )
    wanted = {deployed.MONITOR_UNIT: has_monitor, deployed.SIGND_UNIT: has_signd}
    helpers = [unit for unit in wanted if wanted[unit]]
    unwanted += [unit for unit in wanted if not wanted[unit]]
    if server.server_modes == NO_SERVERS:
        record = deployed.Deployment(build="", workers=0, mode_names=[], unavailable=unavailable)
        return ServerPlan(disabled_units=unwanted, record=record)
    word_bits = firmware.server_word_bits(has_enclave=has_enclave)
    is_built = may_build or is_cached(partial(build_server, facts.release, word_bits))
    users = [*(f"smmlab-{mode.name}" for mode in modes), "smmlab-keyd"]
    users += [unit.removesuffix(".service") for unit in helpers]
    # A key that is new at each boot needs a certificate before its server can start.
    at_boot = [mode for mode in modes if firmware.has_lasting_key or not mode.is_in_firmware]
    files = [
        *(program_files(build_server(facts.release, word_bits).path) if is_built else ()),
        *(WantedFile(path=path, content=text) for path, text in server.server_files.items()),
        *map(_mode_settings, modes),
        *(WantedFile(path=reference_file(mode), content=reference_text(mode)) for mode in modes),
        WantedFile(path=f"{CONFIG_DIR}/monitor.env", content=server.monitor_schedule),
        WantedFile(path=f"{CONFIG_DIR}/signd.env", content=f"GROUP={server.server_sign_group}\n"),
        WantedFile(path=f"{CONFIG_DIR}/workers.env", content=f"WORKERS={server.server_workers}\n"),
        WantedFile(path=NGINX_GROUPS_FILE, content=nginx_groups(facts.release)),
        WantedFile(path=_USERS_FILE, content="".join(f'u {user} - "smmlab"\n' for user in users)),
    ]
    if has_monitor:
        files.append(WantedFile(path=NO_KVM_FILE, content=NO_KVM))
    keys = [WantedFile(path=key, mode="0600") for mode in modes if (key := deployed.key_file(mode))]
    return ServerPlan(
        packages=package_list("host", "host-tpm") if facts.has_tpm else package_list("host"),
        files=[*folders, *files, *keys],
        users=users,
        enabled_units=[*_units(at_boot), *helpers],
        disabled_units=unwanted,
        record=deployed.Deployment(
            build=server_build_name(facts.release, word_bits),
            files={file.path: file.wanted_state() for file in files if file.state == "file"},
            configuration=server.configuration,
            workers=server.server_workers,
            mode_names=[mode.name for mode in modes],
            unavailable=unavailable,
            helper_units=helpers,
        ),
        is_built=is_built,
    )


def _units(modes: Sequence[Mode]) -> list[str]:
    return [unit for mode in modes for unit in deployed.units_of(mode)]


def program_files(build: Path) -> Iterator[WantedFile]:
    for program in programs(build):
        is_pkcs11 = program.name == Path(_PKCS11_FILE).name
        installed = _PKCS11_FILE if is_pkcs11 else f"{BIN_DIR}/{program.name}"
        yield WantedFile(path=installed, src=str(program), mode="0755")
        if is_pkcs11:
            yield WantedFile(path=f"{LIB_DIR}/{program.name}", state="link", src=installed)
        if program.suffix != ".so":
            yield WantedFile(path=f"{_PATH_DIR}/{program.name}", state="link", src=installed)


def _mode_settings(mode: Mode) -> WantedFile:
    text = f"PORT={mode.port}\nKEY={deployed.key_argument(mode)}\n"
    return WantedFile(path=f"{CONFIG_DIR}/{mode.name}.env", content=text)
