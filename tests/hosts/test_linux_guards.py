"""What is never done to a host in the group linux, even if it runs the lab's own firmware."""

import struct
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace

import pytest

from smmlab.core.boards import find_board
from smmlab.core.errors import HostLostError, LabError, NotAvailableError
from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.hosts import deployed
from smmlab.hosts.facts import read_facts
from smmlab.hosts.kinds import Laptop, Linux
from smmlab.hosts.obstacles import mode_obstacles
from smmlab.hosts.shell import Completed
from smmlab.measure.controls import ProxyTls
from smmlab.measure.host_controls import HostControls
from smmlab.power.drivers import all_power_settings
from smmlab.power.kernel_arguments import reboot_with
from smmlab.power.recover import PowerRecovery
from smmlab.power.switch import Switch
from smmlab.provision.flash.flasher import Flasher
from smmlab.security.attest import attest_host
from smmlab.security.audit import audit_host
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.probe import Probe

FACTS = """\
/sys/class/dmi/id/bios_version:smmlab-0123456789abcdef
/sys/class/tpm/tpm0/tpm_version_major:2
"""
SOCKETS = """\
  sl  local_address rem_address   st tx_queue rx_queue
   0: 00000000:20FB 00000000:0000 0A 00000000:00000000
   1: 00000000:20F8 00000000:0000 0A 00000000:00000000
   2: 0100007F:20F9 0100007F:9C40 01 00000000:00000000
   0: 00000000000000000000000000000000:20F7 00000000000000000000000000000000:0000 0A 0:0
"""
ONLY_LOOKS = {"grep", "uname", "cat", "systemd-detect-virt"}


@dataclass
class Machine:
    is_silent: bool = False
    answers: dict = field(default_factory=dict)
    programs: set = field(default_factory=set)

    def run(self, argv, **_):
        if self.is_silent:
            raise HostLostError("no route to host")
        self.programs.add(argv[0])
        output = {"grep": FACTS.encode(), **self.answers}.get(argv[0], b"")
        return Completed(tuple(argv), 0, output, "")

    def close(self):
        pass


def host_of(folder, machine, kind=Linux):
    return kind(Lab(folder), "box", "", machine, print, SimpleNamespace(is_interactive=True))


def switch_of(folder, machine):
    """With a socket that was meant for a laptop."""
    touch = ["touch", str(folder / "switched")]
    commands = {f"power_{verb}_command": touch for verb in ("on", "off", "status")}
    settings = all_power_settings()(power_driver="command", power_exclusive=True, **commands)
    return Switch(host_of(folder, machine), settings)


@pytest.mark.parametrize(
    ("act", "is_silent", "never"),
    [
        (Switch.reboot, False, "rebooted"),
        (Switch.shut_down, False, "shut down"),
        (Switch.shut_down, True, "shut down"),
        (Switch.power_cycle, True, "power-cycled"),
        (Switch.boot, True, "turned on"),
        (lambda switch: PowerRecovery(switch).wake(), True, "power-cycled"),
        (lambda switch: PowerRecovery(switch).cycle(HostLostError()), True, "power-cycled"),
        (partial(reboot_with, arguments="nosmt"), False, "rebooted"),
        (partial(reboot_with, arguments=""), False, "rebooted"),
        (lambda switch: Flasher(switch, find_board("x200"), None, None), False, "flashed"),
    ],
)
def test_its_power_and_chip_are_left_alone(tmp_path, act, is_silent, never):
    machine = Machine(is_silent)
    with pytest.raises(LabError, match=f"box is in the group linux, so it is never {never}"):
        act(switch_of(tmp_path, machine))
    assert machine.programs <= ONLY_LOOKS
    assert not (tmp_path / "switched").exists()


def test_a_factor_that_would_disturb_it_is_not_available(tmp_path):
    machine = Machine()
    controls = HostControls(switch_of(tmp_path, machine), {})
    with pytest.raises(NotAvailableError, match="never rebooted with other kernel arguments"):
        controls.boot_with("mitigations=off")
    with pytest.raises(NotAvailableError, match="never given another MTU"):
        controls.set_mtu(1500, "box")
    assert machine.programs <= ONLY_LOOKS


def test_mode_smm_is_dropped_from_a_record_that_it_kept_from_another_group(tmp_path):
    record = '{"build": "b", "digest": "", "workers": 1, "unavailable": {}, "mode_names": ["smm"]}'
    machine = Machine(answers={"cat": record.encode()})
    assert deployed.read_deployment(host_of(tmp_path, machine, Laptop)).mode_names == ["smm"]
    found = deployed.read_deployment(host_of(tmp_path, machine))
    assert not found.modes
    assert "never sent an SMI" in found.unavailable["smm"]


def test_attestation_asks_nothing_of_its_tpm(tmp_path):
    machine = Machine()
    found = attest_host(host_of(tmp_path, machine), None, [], enrolling=True)
    assert found.outcome == "not available"
    assert machine.programs <= ONLY_LOOKS


def test_the_audit_reads_only_the_labs_own_servers(tmp_path, monkeypatch):
    machine, searched = Machine(), []
    monkeypatch.setattr(audit_host, "served_key", lambda *_: None)
    monkeypatch.setattr(audit_host, "_search_from", lambda view, *_: searched.append(view.NAME))
    host, record = host_of(tmp_path, machine), audit_host._AuditRecord("hardware")
    audited = AuditedHost(host, read_facts(machine), Probe(machine), [all_modes()["process"]])
    audit_host._audit(audited, record)
    assert searched == ["server-memory"]
    assert "never searched beyond" in record.cells["process", "root"].reason
    assert {lock.holds for lock in record.locks} == {None}
    assert not record.problems
    assert not audited.has_lab_firmware
    assert machine.programs <= ONLY_LOOKS


def tpm_answer(permanent):
    return struct.pack(">HIIBIIII", 0x8001, 27, 0, 1, 6, 1, 0x200, permanent)


@pytest.mark.parametrize(
    ("tpm", "reason"),
    [
        (tpm_answer(0x404), None),
        (tpm_answer(0x401), "this host's TPM has an owner's password"),
        (b"", "this host's TPM does not answer"),
    ],
)
def test_a_mode_gives_way_to_its_owners_ports_and_tpm(tmp_path, tpm, reason):
    """Port 8440 is held by the lab's own nginx, and 8441 is only one end of a connection."""
    machine = Machine(answers={"cat": SOCKETS.encode(), "systemctl": b"active\nfailed", "sh": tpm})
    found = mode_obstacles(host_of(tmp_path, machine), read_facts(machine))
    assert found == {
        "process": "another program on this host listens on port 8443",
        "smm": "this host is in the group linux, so it is never sent an SMI",
        **(dict.fromkeys(["sealed", "tpm"], reason) if reason else {}),
    }


def test_the_proxy_gives_way_too(tmp_path):
    controls = HostControls(switch_of(tmp_path, Machine(answers={"cat": SOCKETS.encode()})), {})
    with pytest.raises(NotAvailableError, match="listens on port 8439"):
        controls.run_proxy(ProxyTls("1.3", "", (), False))
