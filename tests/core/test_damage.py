"""Each stored file, empty, cut and zeroed."""

import json
import shutil
import subprocess
from importlib.resources import files

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError
from smmlab.firmware.manifests import find_manifest
from smmlab.hosts.keys import host_key, login_key
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.machine import existing_machine
from smmlab.hosts.vm.network import forwarded_ports, reserve_ports, ssh_config
from smmlab.hosts.vm.placement import read_placement
from smmlab.provision.deploy.authority import Authority, authority_certificate, stored_certificate
from smmlab.results.lab_id import own_id
from smmlab.workflows.doctor import state
from smmlab.workflows.status import host_status
from tests.core.fake_lab import BUILD, fill, holding_open, switch_of

VM = "state/hosts/vm1/"
DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2 + 1],
    "zeroed": lambda content: bytes(len(content)),
}
each_damage = pytest.mark.parametrize("how", DAMAGE)
REFUSED = ("sh", "-c", "echo 'Permission denied (publickey).' >&2")


def damage(path, how):
    path.write_bytes(DAMAGE[how](path.read_bytes()))
    return path


def ask_lease(lab, action, token):
    script, path = files("smmlab.hosts.lease") / "lease.sh", lab.state / "leases" / "vm1" / "vm"
    argv = ["sh", script, action, path, token, "30", '{"user": "ada"}', ""]
    return subprocess.check_output(argv, text=True).split()


@pytest.fixture
def lab(tmp_path):
    return fill(Lab(tmp_path / "lab"))


@each_damage
def test_doctor_names_each_damaged_file_and_changes_none(lab, how):
    ask_lease(lab, "take", "token")
    switch_of(lab).hold("its chip is half written")
    assert [found.state for found in state.findings(lab)] == ["ok"]
    stored = {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()}
    missed = []
    for path, content in stored.items():
        if not content or path.name == ".gitignore":  # a lock, a mark, or git's to read
            continue
        damaged = damage(path, how).read_bytes()
        found = [each for each in state.findings(lab) if each.state != "ok"]
        if [each.detail.partition(" is damaged: ")[0] for each in found] != [str(path)]:
            missed.append(path.name)
        assert all(each.fix for each in found)
        assert path.read_bytes() == damaged
        path.write_bytes(content)
    assert len(stored) > 20
    assert missed == ["power-hold"] * (how == "cut")  # a shorter reason is still a hold


@each_damage
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("state/lab-id.json", own_id),
        ("state/ssh/id_ed25519", login_key),
        ("state/ca/ca.crt", Authority),
        ("state/ca/ca.key", lambda lab: Authority(lab).issue(new_request(), ["vm1"])),
        (VM + "ssh_host_ed25519_key", lambda lab: host_key(lab, "vm1")),
        (VM + "ports.json", lambda lab: forwarded_ports(lab, "vm1")),
        (VM + "vm.json", lambda lab: existing_machine(lab, "vm1")),
        (VM + "vmlinuz", lambda lab: qemu.start(lab, "vm1")),
        (VM + "disk.img", lambda lab: qemu.start(lab, "vm1")),
        (VM + "tpm2-00.permall", lambda lab: qemu.start(lab, "vm1")),
        ("firmware-builds/out/q35/manifest.json", lambda lab: find_manifest(lab, BUILD)),
    ],
)
def test_what_needs_a_damaged_file_names_it_and_leaves_it(lab, name, use, how):
    path = damage(lab.root / name, how)
    before = path.read_bytes()
    with pytest.raises(DamagedFileError) as raised:
        use(lab)
    assert raised.value.path == path
    assert path.read_bytes() == before


def new_request():
    draft = x509.CertificateSigningRequestBuilder().subject_name(x509.Name([]))
    key = ec.generate_private_key(ec.SECP256R1())
    return draft.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)


def test_down_stops_qemu_with_every_file_empty(empty_lab, tmp_path):
    lab, folder = fill(empty_lab), empty_lab.host_state("vm1")
    with (
        holding_open(folder / "qemu.pid", "qemu-system-x86_64", tmp_path) as machine,
        holding_open(folder / "swtpm.pid", "swtpm", tmp_path) as tpm,
        holding_open(folder / "qemu.pid", "less", tmp_path) as bystander,
    ):
        for path in filter(lambda path: path.is_file(), lab.state.rglob("*")):
            damage(path, "empty")
        done = lab.run("down")
        assert (machine.poll(), tpm.poll(), bystander.poll()) == (-15, -15, None)
    assert f"{folder / 'ports.json'} is damaged: it is empty. Run " in done.stderr
    found = json.loads(lab.run("doctor", "--json", status=1).stdout)
    assert any("flash.json" in each["detail"] and each["state"] == "fault" for each in found)
    assert "flash.json is damaged" in lab.status()["cause"]


def test_a_vm_that_refuses_a_damaged_key_is_explained_and_can_be_stopped(lab, tmp_path):
    switch = switch_of(lab, REFUSED)
    with holding_open(lab.root / VM / "qemu.pid", "qemu-system-x86_64", tmp_path) as machine:
        key = damage(lab.state / "ssh" / "id_ed25519", "cut")
        assert ssh_config(lab, "vm1").exists()
        assert str(key) in host_status(switch, None)["cause"]
        assert switch.shut_down()
        assert machine.poll() is not None


@each_damage
def test_what_can_be_made_again_is(lab, how):
    paths = [lab.root / VM / name for name in ("ssh_config", "known_hosts")]
    before = [path.read_bytes() for path in paths]
    for path in paths:
        damage(path, how)
    ssh_config(lab, "vm1")
    assert [path.read_bytes() for path in paths] == before
    damage(lab.root / VM / "ports.json", how)
    assert ssh_config(lab, "vm1").read_bytes() == before[0]
    with Session("here") as shell:
        assert reserve_ports(lab, "vm1", [22], shell) == forwarded_ports(lab, "vm1")


@each_damage
def test_a_damaged_lease_can_be_taken_and_renewed(lab, how):
    ask_lease(lab, "take", "first")
    for path in (lab.state / "leases" / "vm1").iterdir():
        damage(path, how)
    assert ask_lease(lab, "renew", "first") == ["ours"]
    assert ask_lease(lab, "take", "second")[:2] == ["theirs", "first"]
    damage(lab.state / "leases" / "vm1" / "vm", how)
    assert ask_lease(lab, "take", "second") == ["ours"]


def test_a_vm_that_may_be_elsewhere_is_never_taken_for_off(lab):
    path = damage(lab.root / VM / "placement.json", "cut")
    assert read_placement(lab, "vm1").ssh is None
    (lab.root / VM / "disk.img").unlink()
    shown = host_status(switch_of(lab), None)
    assert shown["state"] == "unreachable"
    assert str(path) in shown["cause"]
    with pytest.raises(DamagedFileError):
        switch_of(lab).shut_down()


def test_a_damaged_hold_still_holds(lab):
    write_atomically(lab.root / VM / "power-hold", b"\xff\0")
    with pytest.raises(LabError, match=r"must not be turned on: .*power-hold is damaged"):
        switch_of(lab).boot()


def test_the_authority_keeps_its_key_and_needs_it_only_to_issue(lab):
    request, before = new_request(), stored_certificate(lab)
    issued = Authority(lab).issue(request, ["vm1"])
    authority_certificate(lab).unlink()
    assert Authority(lab).is_still_valid(issued, request, ["vm1"])
    assert stored_certificate(lab).subject == before.subject
    damage(lab.state / "ca" / "ca.key", "zeroed")
    assert Authority(lab).is_still_valid(issued, request, ["vm1"])


def test_another_builds_damaged_manifest_is_not_needed(lab):
    damage(shutil.copytree(lab.firmware / "q35", lab.firmware / "a") / "manifest.json", "cut")
    assert find_manifest(lab, BUILD) == {"build_id": BUILD, "board": "q35"}
    assert find_manifest(lab, None) is None
