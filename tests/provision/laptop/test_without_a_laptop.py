"""Refusals, and a laptop that is off."""

import socket

import pytest

from smmlab.ansible.playbook import run_playbook
from smmlab.core.errors import LabError
from smmlab.hosts.facts import parse_facts
from smmlab.hosts.software import require_supported


@pytest.fixture
def declare(empty_lab):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"old ansible_host=127.0.0.1 ansible_port={closed.getsockname()[1]}"
        yield lambda more: empty_lab.inventory.write_text(f"[vm]\nvm1\n[t60]\n{host} {more}\n")


def test_a_silent_laptop_is_passed_over_and_not_turned_on(empty_lab, declare):
    declare("power_driver=command power_on_command='touch on' power_off_command='touch off'")
    outcome = run_playbook(empty_lab, "prepare", {})
    assert (outcome.exit_status, outcome.changed) == (0, 0)
    assert "passed over, as it does not answer" in outcome.log.read_text()
    assert not (empty_lab.root / "on").exists()


def test_up_prepares_a_laptop_before_its_firmware(empty_lab, declare):
    declare("server_modes=none firmware_source=stock power_boot_timeout=1")
    log = run_playbook(empty_lab, "converge", {}, limit="old").log.read_text()
    assert log.index("passed over") < log.index("Flash the chip")


@pytest.mark.parametrize(
    ("flags", "machine", "release", "refusal"),
    [
        ("pae", "i686", "bookworm", "32-bit CPU"),
        ("pae lm", "i686", "bookworm", "32-bit system"),
        ("pae lm", "x86_64", "bullseye", "needs Debian 12 or 13"),
    ],
)
def test_an_unfit_laptop_is_refused(flags, machine, release, refusal):
    listing = f"/proc/cpuinfo:flags : {flags}\n/etc/os-release:ID=debian\n"
    facts = parse_facts(f"{listing}/etc/os-release:VERSION_CODENAME={release}\n", machine)
    with pytest.raises(LabError, match=refusal):
        require_supported("old", facts)


@pytest.mark.parametrize(
    ("host", "variables", "refusal"),
    [
        ("vm1", "", "vm1 is not a laptop"),
        ("nonesuch", "", "nonesuch matches no host"),
        ("old", "image_address=192.0.2.20", "needs a prefix length"),
        ("old", "image_address=192.0.2.20/24 image_gateway=198.51.100.1", "on its network"),
        ("old", "image_dns=router", "image_dns is 'router'"),
    ],
)
def test_image_refuses_bad_input(empty_lab, declare, host, variables, refusal):
    declare(variables)
    assert refusal in empty_lab.run("image", host, status=2).stderr
    assert not empty_lab.host_state(host).exists()
