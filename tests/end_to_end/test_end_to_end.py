"""The real ROM, booted in QEMU, serving pages."""

import json
import os
import ssl
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.places import ASSETS
from smmlab.hosts.keys import known_hosts
from smmlab.hosts.vm import qemu

pytestmark = pytest.mark.vm

MODES = ["nginx", "openssl", "inprocess", "process", "smm", "sealed", "tpm"]
SHORT_EXPERIMENT = """\
tool: h2load
factors:
  mode: [nginx, openssl, inprocess, process, smm, sealed, tpm]
  size: 1KiB
  tls: [1.2, 1.3]
baseline: nginx
repetitions: 1
fixed: {concurrency: 2}
settings: {sample_seconds: 0.2}
"""


def served_key(url):
    address = urlsplit(url)
    pem = ssl.get_server_certificate((address.hostname, address.port))
    key = x509.load_pem_x509_certificate(pem.encode()).public_key()
    return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint).hex()


def test_the_guest_runs_the_rom_that_is_on_its_chip(vm_lab):
    built = vm_lab.firmware / "q35"
    manifest = json.loads((built / "manifest.json").read_text())
    chip = vm_lab.host_state("vm1") / "chip.bin"
    assert chip.read_bytes() == (built / "coreboot.rom").read_bytes()
    assert manifest["build_id"] in vm_lab.status()["firmware"]
    assert vm_lab.ask("info --mode smm")["source_hash"] == manifest["enclave_hash"]


def test_smram_is_locked(vm_lab):
    smramc = vm_lab.ssh("od -An -tu1 -j157 -N1 /sys/bus/pci/devices/0000:00:00.0/config").stdout
    d_lck, d_open = 0x10, 0x40
    assert int(smramc) & (d_lck | d_open) == d_lck


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_handshake_is_signed_in_smm(vm_lab, version):
    url = vm_lab.urls()["smm"]
    before = vm_lab.ask("info --mode smm")
    assert b"smmlab" in vm_lab.fetch(url, version)
    assert vm_lab.ask("info --mode smm")["signatures"] == before["signatures"] + 1
    assert served_key(url) == before["public_key"]


def test_every_mode_serves_with_its_own_key_and_user(vm_lab):
    urls = vm_lab.urls()
    assert list(urls) == MODES
    assert len({vm_lab.fetch(url) for url in urls.values()}) == 1
    assert len({served_key(url) for url in urls.values()}) == len(MODES)
    users = set(vm_lab.ssh("ps -eo user:32=").stdout.split())
    assert {f"smmlab-{name}" for name in [*MODES, "keyd"]} <= users


def test_a_second_up_changes_nothing(vm_lab):
    def state():
        processes = vm_lab.ssh("pgrep 'smmlab|nginx'").stdout
        return processes, qemu.running_pid(vm_lab, "vm1"), vm_lab.urls()

    before = state()
    assert "Nothing changed" in vm_lab.run("up", "--no-run").stdout
    assert state() == before


@pytest.mark.slow
def test_a_host_that_is_called_stock_gets_no_smm_server_whatever_it_runs(vm_lab):
    usual = vm_lab.inventory.read_text()
    vm_lab.inventory.write_text("[vm]\nvm1 firmware_source=stock\n")
    try:
        vm_lab.run("up", "--no-run")
        assert vm_lab.urls()["smm"] is None
        assert vm_lab.ssh("systemctl is-active smmlab@smm", check=False).stdout == "inactive\n"
    finally:
        vm_lab.inventory.write_text(usual)
        vm_lab.run("up", "--no-run")
    assert vm_lab.fetch(vm_lab.urls()["smm"])


def test_plain_ansible_playbook_works(vm_lab):
    playbook = Path(sys.executable).with_name("ansible-playbook")
    argv = [playbook, "-i", "inventory.ini", ASSETS / "playbooks" / "converge.yml"]
    env = {**os.environ, "ANSIBLE_CONFIG": str(ASSETS / "ansible.cfg")}
    done = subprocess.run(
        argv, cwd=vm_lab.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "changed=0" in done.stdout


def test_a_run_gives_valid_samples_for_each_mode_and_a_report(vm_lab):
    (vm_lab.experiments / "short.yml").write_text(SHORT_EXPERIMENT)
    output = vm_lab.run("run", "short").stdout
    rates = [
        row
        for row in vm_lab.samples()
        if (row["experiment"], row["metric"]) == ("short", "requests_per_second")
    ]
    cells = [(mode, tls) for mode in MODES for tls in ("1.2", "1.3")]
    assert sorted((row["mode"], row["tls"]) for row in rates) == sorted(cells)
    assert {(row["valid"], row["emulated"]) for row in rates} == {("true", "true")}
    report = vm_lab.results / "report" / "index.html"
    assert f"Report: {report}" in output
    assert "short on vm1 (emulated)" in report.read_text()


def test_a_changed_host_key_is_refused(vm_lab):
    expected = vm_lab.host_state("vm1") / "ssh_host_ed25519_key"
    pinned = expected.read_bytes()
    try:
        expected.write_bytes((vm_lab.state / "ssh" / "id_ed25519").read_bytes())
        refused = vm_lab.run("run", "handshake", "--quick", status=1)
        assert "Host key verification failed" in refused.stderr
    finally:
        expected.write_bytes(pinned)
        known_hosts(vm_lab, "vm1")


@pytest.mark.slow
def test_a_reboot_renews_only_the_enclaves_key(vm_lab):
    before = {mode: served_key(url) for mode, url in vm_lab.urls().items()}
    vm_lab.run("down")
    assert qemu.running_pid(vm_lab, "vm1") is None
    assert vm_lab.status()["state"] == "off"
    assert "smmlab up" in vm_lab.run("run", "handshake", status=1).stderr
    vm_lab.run("up", "--no-run")
    urls = vm_lab.urls()
    assert [mode for mode in MODES if served_key(urls[mode]) != before[mode]] == ["smm"]
    assert vm_lab.fetch(urls["smm"])
