"""A host's integrity monitor: its schedule, what it says of itself, and the pin of its key."""

from pydantic import BaseModel, ValidationError

from smmlab.core.errors import LabError
from smmlab.core.files import write_json
from smmlab.core.modes import BIN_DIR
from smmlab.core.stored_files import read_json
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Shell
from smmlab.provision.tpm_quotes.enrolment import must_have_tpm

PROGRAM = f"{BIN_DIR}/smmlab-monitor"
NO_KVM_FILE = "/etc/modprobe.d/smmlab-monitor.conf"
NO_KVM = """\
# KVM points the kernel's static calls at its own code, which the monitor calls a change.
install kvm /bin/false
"""
_PIN = "monitor-key.json"


class MonitorStatus(BaseModel):
    """Nothing vouches for it."""

    enrolled: bool
    pages: int
    checked: int
    changed_pages: int
    refusal: str
    public_key: str


class Pin(BaseModel):
    boot_id: str
    public_key: str


def schedule_file(pages: int, interval_us: int) -> str:
    return f"SLICE={pages}\nINTERVAL_US={interval_us}\n"


def read_status(shell: Shell) -> MonitorStatus:
    said = shell.run([PROGRAM, "status"]).check("the integrity monitor does not answer").stdout
    try:
        return MonitorStatus.model_validate_json(said)
    except ValidationError:
        raise LabError(f"the integrity monitor's status cannot be read: {said[:100]!r}") from None


def read_pin(host: Host) -> Pin | None:
    return read_json(host.state / _PIN, Pin, "Delete it, and run `smmlab up`")


def pin_key(host: Host) -> None:
    """Once for each boot. It stands in for a quote, on a host that has none."""
    pin, boot_id = read_pin(host), read_facts(host.shell).boot_id
    if pin is None or pin.boot_id != boot_id:
        if pin and not must_have_tpm(host):
            host.say("it says that it has rebooted, so its monitor's new key is pinned on trust")
        pin = Pin(boot_id=boot_id, public_key=read_status(host.shell).public_key)
        write_json(host.state / _PIN, pin.model_dump())
