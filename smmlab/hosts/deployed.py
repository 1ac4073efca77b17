"""Where a deployment keeps things on a host, and the record that it leaves there."""

from pydantic import BaseModel

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.modes import BIN_DIR, CONFIG_DIR, Mode, all_modes
from smmlab.hosts.host import Host
from smmlab.hosts.probe import FileState

CTL = f"{BIN_DIR}/smmlab-ctl"
RECORD = f"{CONFIG_DIR}/deployment.json"
KEY_DIR = f"{CONFIG_DIR}/keys"
NGINX_CONFIG = f"{CONFIG_DIR}/nginx.conf"
TUNING_DIR = "/run/smmlab-tuning"
PROXY_UNIT = "smmlab-proxy.service"
SIGND_UNIT = "smmlab-signd.service"
MONITOR_UNIT = "smmlab-monitor.service"
_DAEMONS = {"daemon": "smmlab-keyd", "tpm": "smmlab-tpm"}  # by what holds the key


class Deployment(BaseModel):
    build: str  # empty on a host with no servers
    files: dict[str, FileState] = {}  # as they were installed
    configuration: str | None = None  # a digest of the files that come from templates
    workers: int
    mode_names: list[str]
    unavailable: dict[str, str]
    helper_units: list[str] = []  # which belong to no mode's server

    @property
    def modes(self) -> list[Mode]:
        return [mode for name, mode in all_modes().items() if name in self.mode_names]


def read_deployment(host: Host) -> Deployment:
    try:
        stored = host.shell.run(["cat", RECORD])
    except HostLostError as error:
        if not host.kind.may_switch_power:
            raise
        raise HostLostError(f"{error}\nIf it is off, `smmlab up` starts it") from None
    if stored.status != 0:
        raise LabError(f"no servers are deployed on {host.name}. Run `smmlab up`")
    deployment = Deployment.model_validate_json(stored.output)
    # The record may date from when the host was in another group.
    for name, reason in host.forbidden_modes().items():
        if name in deployment.mode_names:
            deployment.mode_names.remove(name)
            deployment.unavailable[name] = reason
    return deployment


def certificate_file(mode: Mode) -> str:
    return f"{CONFIG_DIR}/{mode.name}.crt"


def key_file(mode: Mode) -> str | None:
    return None if mode.key_holder == "firmware" else f"{KEY_DIR}/{mode.name}.key"


def daemon_unit(mode: Mode) -> str | None:
    daemon = _DAEMONS.get(mode.key_holder)
    return daemon and f"{daemon}@{mode.name}.service"


def units_of(mode: Mode) -> list[str]:
    return [unit for unit in (daemon_unit(mode), mode.unit) if unit]


def key_argument(mode: Mode) -> str:
    """What `--key` takes in this mode."""
    if daemon := _DAEMONS.get(mode.key_holder):
        return f"/run/{daemon}-{mode.name}/key.sock"
    return key_file(mode) or ""


def key_options(mode: Mode) -> list[str]:
    """The options with which smmlab-ctl reaches this mode's key."""
    backend = "openssl" if mode.program == "nginx" else mode.name
    return ["--mode", backend, "--key", key_argument(mode)]
