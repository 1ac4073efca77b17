"""The lab's own servers, with the real enclave."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import ssh_config
from smmlab.provision.deploy.routes import forwarded
from smmlab.security.scan.scanner import Scanner, Server
from smmlab.security.scan.target import Target
from tests.hosts.vm.test_remote_vm import ONE_CELL

pytestmark = pytest.mark.vm


def scans(lab, *arguments, status=0):
    done = lab.run("scan", "--quick", "--json", *arguments, status=status)
    return {scan["target"]: scan for scan in json.loads(done.stdout)}


@contextmanager
def frozen(lab, modes):
    units = " ".join(f"smmlab@{mode}" for mode in modes)
    lab.ssh(f"systemctl kill --signal=STOP {units}")
    try:
        yield
    finally:
        lab.ssh(f"systemctl kill --signal=CONT {units}")


def test_smm_earns_a_plus_beside_servers_that_have_stalled(vm_lab):
    stalled = ["nginx", "openssl", "inprocess", "process", "sealed", "tpm"]
    before = vm_lab.ask("info --mode smm")["signatures"]
    with frozen(vm_lab, stalled):
        found = scans(vm_lab, status=1)
    smm = found.pop("vm1/smm")
    assert (smm["grade"], smm["reasons"], smm["emulated"]) == ("A+", [], True)
    assert [c["result"] for c in smm["clients"] if c["kind"] == "real"] == ["passed"] * 4
    assert vm_lab.ask("info --mode smm")["signatures"] > before
    assert [(scan["mode"], scan["grade"]) for scan in found.values()] == [
        (m, None) for m in stalled
    ]
    assert all("stalled" in scan["error"] for scan in found.values())
    assert "TLS grades" in (vm_lab.results / "report" / "index.html").read_text()


@pytest.mark.slow
@pytest.mark.timeout(2400)
def test_up_finds_that_every_mode_earns_a_plus_and_isolation_is_invisible(vm_lab):
    experiment = vm_lab.experiments / "handshake.yml"
    experiment.write_text(ONE_CELL)
    try:
        said = " ".join(vm_lab.run("up").stdout.split())
    finally:
        experiment.unlink()
    assert len(list(max(vm_lab.results.glob("*-handshake")).glob("scans/*.json"))) == 7
    assert "This quick scan left out" in said
    assert "not searched" not in said
    for kind in ("instructions", "attest", "audit"):
        assert max(vm_lab.results.glob(f"*-{kind}")) > max(vm_lab.results.glob("*-handshake"))
    for mode in vm_lab.urls():
        assert f"{mode} A+ 4 passed" in said
    assert "can tell modes of one server program apart" not in said
    assert "differ only where the server program does" in said


@pytest.mark.slow
def test_a_stopped_mode_and_a_host_that_is_off_are_named(vm_lab):
    inventory = vm_lab.inventory.read_text()
    vm_lab.inventory.write_text("[vm]\noff\nvm1\n")
    vm_lab.ssh("systemctl stop 'smmlab@*'")
    try:
        found = scans(vm_lab, status=1)
    finally:
        vm_lab.inventory.write_text(inventory)
        vm_lab.run("up", "--no-run")
    assert {scan["grade"] for scan in found.values()} == {None}
    assert "smmlab up" in found["off"]["error"]
    assert "smmlab@smm.service is inactive" in found["vm1/smm"]["error"]


@pytest.mark.slow
def test_a_self_signed_smm_server_gives_the_papers_result(vm_lab):
    """It is reached as a VM on another machine is: through an SSH forward."""
    config = Path(ssh_config(vm_lab, "vm1")).relative_to(vm_lab.root)
    guest = SshTarget("vm1", "vm1", arguments=f"-F {config}")
    server = "/opt/smmlab/bin/smmlab-httpd --mode smm --listen 127.0.0.1:9443 --root /srv/smmlab"
    argv, pipe = [*guest.command(), f"{server} 2>&1 & read _; kill $!; wait"], subprocess.PIPE
    with (
        subprocess.Popen(argv, cwd=vm_lab.root, stdin=pipe, stdout=pipe) as running,
        forwarded(guest, [("127.0.0.1", 9443)], vm_lab.root) as (route,),
    ):
        assert b"listening" in running.stdout.readline()
        target = Target("smm", "localhost", 9443, route)
        scan, _ = Scanner("lab", "standard", []).grade(Server(target))
    assert (scan.rating.grade, scan.rating.grade_trust_ignored) == ("T", "A+")
    assert [reason.text for reason in scan.rating.reasons] == [
        "The certificate is not trusted: it is self-signed"
    ]
    failed = {client.name: client.detail for client in scan.clients_that("failed", "simulated")}
    assert "offers no ECDSA suite" in failed.pop("Chrome 49 XP SP3")
    assert all("no protocol in common" in detail for detail in failed.values())
