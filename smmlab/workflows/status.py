"""What `status` says about one host."""

from collections.abc import Iterator
from contextlib import contextmanager

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.stored_files import DamagedFileError
from smmlab.firmware.rom.image import INTEGRITY_MONITOR, SLEEP_GUARD
from smmlab.hosts import deployed
from smmlab.hosts.facts import Facts
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.host import Host
from smmlab.hosts.provenance import machine_fields
from smmlab.power.switch import Switch
from smmlab.provision.acme.renew import expiry
from smmlab.provision.deploy.monitor import read_status
from smmlab.provision.deploy.routes import endpoint, join_address
from smmlab.provision.deploy.services import unit_states
from smmlab.provision.flash.record import Journal
from smmlab.provision.outdated import Wanted, differences
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import guesses_left, is_left_by_experiment


def host_status(switch: Switch, wanted: Wanted | None) -> dict[str, object]:
    """Nothing is wanted of a VM that has left the inventory."""
    host = switch.host
    causes: list[str] = []
    facts = vm_host = behind = acme_expires = monitor = guard = None
    state, modes = "unreachable", []
    record = Journal(host.lab, host.name).record
    broken = record.broken
    with _record_failure(causes):
        vm_host = host.vm_host()
        if host.is_asleep():
            state = "asleep"
        elif facts := switch.look():
            state = "up"
        elif switch.driver.is_on() is False:
            state = "off"
    machine = machine_fields(host)
    if facts:
        with _record_failure(causes):
            machine = machine_fields(host, facts)
            modes = _mode_states(host)
            acme_expires = expiry(host)
            monitor = _monitor_state(host)
            guard = _guard_state(host)
            behind = _behind(host, facts, wanted) if wanted else None
    if guard and guard["state"] in ("locked", "deleted"):
        state = str(guard["state"])
    ssh_config = host.ssh_config() if facts else None
    return {
        "host": host.name,
        "state": "broken" if broken else state,
        "cause": broken or "\n".join(causes) or None,
        "in_inventory": wanted is not None,
        "vm_host": vm_host,
        **machine,
        "firmware": facts and facts.firmware_version,
        "kernel": facts and facts.kernel,
        "ssh_config": str(ssh_config) if ssh_config else None,
        "modes": modes,
        "has_lasting_key": record.has_lasting_key,
        "acme_expires": acme_expires and acme_expires.isoformat(),
        "integrity_monitor": monitor,
        "sleep_guard": guard,
        "behind": behind,
    }


@contextmanager
def _record_failure(causes: list[str]) -> Iterator[None]:
    """What a damaged file or a silent machine hides is left out, and the rest is shown."""
    try:
        yield
    except (DamagedFileError, HostLostError) as error:
        causes.append(str(error))


def _behind(host: Host, facts: Facts, wanted: Wanted) -> list[str]:
    try:
        return differences(host, facts, deployed.read_deployment(host), wanted)
    except (DamagedFileError, HostLostError):
        raise
    except LabError as error:  # it has no servers yet, or the inventory asks for what cannot be
        return [str(error)]


def _monitor_state(host: Host) -> str | None:
    """By the host's own word."""
    if not has_feature(host, INTEGRITY_MONITOR):
        return None
    try:
        now = read_status(host.shell)
    except HostLostError:
        raise
    except LabError as error:
        return str(error)
    if now.refusal or now.changed_pages:
        return now.refusal or "the kernel has changed. `smmlab integrity` says where"
    if (
        not now.enrolled
        or unit_states(host, [deployed.MONITOR_UNIT])[deployed.MONITOR_UNIT] != "active"
    ):
        return f"it gets no slices, as {deployed.MONITOR_UNIT} is not running"
    return f"it has found no change in {now.checked:,} checks of a page"


def _guard_state(host: Host) -> dict[str, object] | None:
    """By the host's own word."""
    if not has_feature(host, SLEEP_GUARD):
        return None
    relay = Relay(host.shell)
    try:
        now = ask_guard(relay, Action.STATUS)
        if now.state == "unlocked" and is_left_by_experiment(host, now):
            return {"state": "not enrolled", "guesses_left": None}
        left = guesses_left(host, relay, now) if now.state in ("locked", "unlocked") else None
    except HostLostError:
        raise
    except LabError as error:
        return {"state": str(error), "guesses_left": None}
    return {"state": now.state, "guesses_left": left}


def _mode_states(host: Host) -> list[dict[str, str | None]]:
    try:
        deployment = deployed.read_deployment(host)
    except LabError:
        return []
    states = unit_states(host, [mode.unit for mode in deployment.modes])
    rows: list[dict[str, str | None]] = []
    for mode in deployment.modes:
        url = f"https://{join_address(*endpoint(host, mode))}/"
        rows.append({"mode": mode.name, "state": states[mode.unit], "url": url})
    absent = deployment.unavailable
    return rows + [{"mode": name, "state": "not available", "url": None} for name in absent]
