"""Keeping each mode running on its deployed files, with a certificate for its present key."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.core.files import HostFile
from smmlab.core.modes import TPM_PROGRAM, Mode
from smmlab.firmware.cache import content_key
from smmlab.firmware.rom.image import SLEEP_GUARD
from smmlab.hosts import deployed
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.host import Host
from smmlab.hosts.probe import read_files
from smmlab.hosts.sync import differing, sync_files, write_files
from smmlab.provision.deploy.certificates import certificates, has_certificate_out_of_date
from smmlab.provision.deploy.monitor import pin_key

_MAKE_KEYS = f'for key; do [ -e "$key" ] || {deployed.CTL} keygen "$key" || exit; done'
# What an experiment changed. The servers that it restarted have lost their stamps.
_UNDO_EXPERIMENT = f"""
[ -d {deployed.TUNING_DIR} ] || exit 0
for note in {deployed.TUNING_DIR}/mtu-*; do
  [ ! -s "$note" ] || ip link set dev "${{note##*/mtu-}}" mtu "$(cat "$note")" || exit
done
systemctl stop {deployed.PROXY_UNIT} 2>/dev/null
rm -r {deployed.TUNING_DIR}
"""


@dataclass(frozen=True)
class Installed:
    """The deployed files as they really are."""

    altered: list[str]
    version: str  # of them all, so that a service can tell that one has changed since its start

    @property
    def complaint(self) -> str:
        others = f" and {len(self.altered) - 1} more" if len(self.altered) > 1 else ""
        return f"Its files have changed since they were deployed: {self.altered[0]}{others}."


def read_installed(host: Host, deployment: deployed.Deployment) -> Installed:
    found = read_files(host.shell, deployment.files)
    states = {path: each.state for path, each in found.items()}
    altered = [path for path, state in deployment.files.items() if states.get(path) != state]
    return Installed(altered, content_key({path: each.version for path, each in found.items()}))


def serve(host: Host) -> list[str]:
    """Returns the units that had to be started or restarted."""
    deployment = deployed.read_deployment(host)
    host.shell.run(["sh", "-c", _UNDO_EXPERIMENT]).check()
    if not deployment.modes:
        return []
    installed = read_installed(host, deployment)
    if installed.altered:
        raise LabError(
            f"{installed.complaint} Run `smmlab up --no-run --limit {host.name}`. "
            "Your own roles must leave such a file alone"
        )
    _ensure_software_keys(host, deployment.modes)
    daemons = {unit: mode for mode in deployment.modes if (unit := deployed.daemon_unit(mode))}
    stale = _stale(host, dict.fromkeys([*daemons, *deployment.helper_units], installed.version))
    for mode in (m for unit, m in daemons.items() if unit in stale and m.key_holder == "tpm"):
        _ensure_tpm_key(host, mode)
    restarted = _restart_stamped(host, stale)
    if deployed.MONITOR_UNIT in deployment.helper_units:
        pin_key(host)
    if has_feature(host, SLEEP_GUARD):
        host.allow_waking()
    certified = certificates(host, deployment.modes)
    sync_files(host.shell, list(certified.values()))
    inputs = {
        mode.unit: f"{installed.version} {hashlib.sha256(certificate.content).hexdigest()}"
        for mode, certificate in certified.items()
    }
    return restarted + _restart_stamped(host, _stale(host, inputs))


def plan_restarts(host: Host, deployment: deployed.Deployment) -> list[str]:
    """The units that `serve` would start or restart, as far as that shows with no key used."""
    units = [unit for mode in deployment.modes for unit in deployed.units_of(mode)]
    units += deployment.helper_units
    if not units:
        return []
    installed = read_installed(host, deployment)
    if installed.altered:
        return units
    version = installed.version
    stamps = ["grep", "--files-with-matches", "--no-messages", version, *map(stamp_file, units)]
    current = host.shell.run(stamps).stdout.split()
    due = has_certificate_out_of_date(host, deployment.modes)
    servers = [mode.unit for mode in deployment.modes] if due else []
    return [unit for unit in units if stamp_file(unit) not in current or unit in servers]


def unit_states(host: Host, units: Sequence[str]) -> dict[str, str]:
    if not units:
        return {}
    states = host.shell.run(["systemctl", "is-active", *units]).stdout.split()
    if len(states) != len(units):
        raise LabError(f"systemd on {host.name} did not report on {', '.join(units)}")
    return dict(zip(units, states, strict=True))


def restart(host: Host, units: Sequence[str]) -> None:
    # Otherwise systemd refuses a unit that has been started several times in a few seconds.
    host.shell.run(["systemctl", "reset-failed", *units])
    host.shell.run(["systemctl", "restart", *units], timeout=180)
    for unit, state in unit_states(host, units).items():
        if state != "active":
            journal = ["journalctl", "--unit", unit, "--lines=8", "--output=cat", "--no-pager"]
            raise LabError(f"{unit} is {state}:\n{host.shell.run(journal).stdout.strip()}")


def stamp_file(unit: str) -> str:
    """It says what the unit started with, and goes with its runtime folder when that stops."""
    return f"/run/{unit.replace('@', '-').removesuffix('.service')}/stamp"


def _ensure_software_keys(host: Host, modes: Sequence[Mode]) -> None:
    keys = [key for mode in modes if mode.key_holder != "tpm" and (key := deployed.key_file(mode))]
    host.shell.run(["sh", "-c", _MAKE_KEYS, "sh", *keys]).check()


def _ensure_tpm_key(host: Host, mode: Mode) -> None:
    """A sealed key does not outlive its firmware."""
    made = host.shell.run([TPM_PROGRAM, "keygen", mode.name, str(deployed.key_file(mode))]).check()
    if made.output:
        host.say(made.stdout.strip())


def _stale(host: Host, inputs: Mapping[str, str]) -> dict[str, HostFile]:
    """The units that do not run on these inputs, each with the stamp that it should have."""
    stamps = {unit: HostFile(stamp_file(unit), text.encode()) for unit, text in inputs.items()}
    outdated = differing(host.shell, list(stamps.values())) if stamps else []
    return {unit: stamp for unit, stamp in stamps.items() if stamp in outdated}


def _restart_stamped(host: Host, stamps: Mapping[str, HostFile]) -> list[str]:
    if stamps:
        # A play that was interrupted before its handlers has left systemd with the old units.
        outdated = ["systemctl", "show", "--property=NeedDaemonReload", "--value", *stamps]
        if "yes" in host.shell.run(outdated).stdout.split():
            host.shell.run(["systemctl", "daemon-reload"]).check()
        restart(host, list(stamps))
        write_files(host.shell, list(stamps.values()))
    return list(stamps)
