"""Every role's variables. After changing one, run `python -m smmlab.ansible.role_files`."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from smmlab.core.extensions import cached_for_lab
from smmlab.core.inventory import Names, Variables, role_defaults, variable, vm_host_or
from smmlab.core.monitor_settings import MonitorSettings
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts.lease.lease import LeaseSeconds
from smmlab.hosts.vm.settings import VmSettings
from smmlab.power.drivers import all_power_settings
from smmlab.power.settings import PowerSettings
from smmlab.provision.acme.settings import AcmeSettings
from smmlab.provision.deploy.settings import ServerSettings
from smmlab.provision.flash.settings import FlashSettings
from smmlab.provision.laptop.network import NetworkSettings
from smmlab.provision.sleep_guard.passwords import USUAL_GUESSES, Guesses
from smmlab.results.scans import Depth


class BenchSettings(Variables):
    """Run experiments and store their samples under results/"""

    bench_experiments: Names = variable(
        ["handshake"], "Shipped names, names in the lab's experiments/, or files."
    )
    bench_quick: bool = variable(False, "Run each experiment's short form.")
    bench_repetitions: int = variable(0, "Samples of each cell. 0 leaves that to the experiment.")
    bench_like: str = variable("", "An earlier run, whose plan and seed replace those experiments.")
    bench_resume: Names = variable([], "Runs to finish, in place of starting any.")
    bench_load_host: str = variable(
        vm_host_or("inventory_hostname"),
        "Where the load generator runs.",
    )


class ScanSettings(Variables):
    """Grade each mode's server, try real clients on it, and store that under results/"""

    scan_depth: Depth = variable("standard", "How far the scan goes.")
    scan_run: str = variable("", "The run whose folder takes the scans. Empty means a new folder.")


class AttestSettings(Variables):
    """Check a fresh TPM quote of the host's firmware and key"""

    attest_enrol: bool = variable(False, "Pin the TPM's key anew, as --enrol does.")


class AuditSettings(Variables):
    """Read the host's locks, and search its memory for each mode's key"""

    audit_in_up: bool = variable(True, "Whether `up`, and a run with variants, audit the host.")


class SleepSettings(Variables):
    """Suspend a host that has the sleep guard, or set its passwords"""

    sleep_enrol: bool = variable(False, "Set the passwords and stay awake, as --enrol does.")
    sleep_password_file: str = variable("", "A file on the controller that holds the password.")
    sleep_deletion_password_file: str = variable("", "A file of passwords that destroy the key.")
    sleep_guesses: Guesses = variable(USUAL_GUESSES, "So many wrong passwords destroy the key.")


Wait = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class LeaseSettings(Variables):
    """Keep other commands off the hosts until the playbook ends"""

    lease_seconds: LeaseSeconds = variable(30, "How long a lease outlasts its controller.")
    lease_wait: Wait = variable(0, "Seconds to wait for a busy host, as with --wait.")


class OwnRolesSettings(Variables):
    """Apply the lab's own roles, and note them for each run's provenance"""

    own_roles_before: Names = variable([], "The roles to apply, in order, before deploying.")
    own_roles_after: Names = variable([], "The roles to apply, in order, after deploying.")
    own_roles_stage: Literal["before", "after"] = variable(
        "after", "Which of the two lists to apply. The playbooks set this."
    )


class ReportSettings(Variables):
    """Write the report from the lab's results"""

    report_later: bool = variable(False, "Write nothing now, as a night reports once at its end.")


ROLE_SETTINGS: dict[str, type[Variables]] = {
    "power": PowerSettings,
    "firmware": FirmwareSettings,
    "flash": FlashSettings,
    "vm": VmSettings,
    "image": NetworkSettings,
    "server": ServerSettings,
    "acme": AcmeSettings,
    "own_roles": OwnRolesSettings,
    "bench": BenchSettings,
    "audit": AuditSettings,
    "lease": LeaseSettings,
    "scan": ScanSettings,
    "attest": AttestSettings,
    "integrity": MonitorSettings,
    "sleep": SleepSettings,
    "report": ReportSettings,
}


def role_settings(role: str) -> type[Variables]:
    """The role's variables, with those that the power drivers add to theirs."""
    return all_power_settings() if role == "power" else ROLE_SETTINGS[role]


@cached_for_lab
def lab_variables() -> Mapping[str, object]:
    """The default of each variable that the lab reads, the power drivers' own included."""
    power = all_power_settings().model_fields.items()
    defaults = {name: None if field.is_required() else field.default for name, field in power}
    return {**defaults, **role_defaults()}
