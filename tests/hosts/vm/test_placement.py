"""What can be shown without booting a VM."""

import json
import random
import socket
import subprocess
import tracemalloc
from contextlib import nullcontext

import pytest

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import sha256_of
from smmlab.core.places import Lab
from smmlab.hosts.kinds import Vm
from smmlab.hosts.shell import Session
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.network import reserve_ports, ssh_config
from smmlab.hosts.vm.placement import VmFolder, new_placement, read_placement, write_placement
from smmlab.hosts.vm.transfer import PIECE_SIZE, move_into
from smmlab.hosts.vm.vm_host import _require_tunnels
from smmlab.provision.flash.flash_host import open_flash_host
from tests.hosts.vm.other_machine import needs_root, other_machine

DEAD = "[servers]\nbox ansible_host=127.0.0.1 ansible_ssh_executable=/bin/false\n"


@pytest.fixture
def shell():
    with Session("localhost") as session:
        yield session


def place_on_dead_box(lab, host):
    dead = SshTarget("box", "127.0.0.1", executable="/bin/false")
    write_placement(lab, host, new_placement(host, "box", dead))


@pytest.fixture
def lab_with_lost_vm(empty_lab):
    place_on_dead_box(empty_lab, "far")
    (empty_lab.host_state("far") / "started").touch()
    yield empty_lab
    (empty_lab.host_state("far") / "placement.json").unlink()


def test_a_sparse_disk_arrives_whole_in_bounded_memory(tmp_path, shell):
    source, folder = tmp_path / "disk", tmp_path / "far away"
    folder.mkdir()
    (folder / "disk.part").write_bytes(b"left by an interrupted copy" * 1000)
    with source.open("wb") as disk:
        disk.seek(PIECE_SIZE + 5)
        disk.write(random.Random(1).randbytes(2 * PIECE_SIZE))
        disk.truncate(40 * PIECE_SIZE + 7)
    digest = sha256_of(source)
    tracemalloc.start()
    move_into(source, VmFolder("box", shell, str(folder), is_remote=True), "disk")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (arrived,) = folder.iterdir()
    assert sha256_of(arrived) == digest
    assert arrived.stat().st_blocks * 512 < 3 * PIECE_SIZE
    assert peak < 10 * PIECE_SIZE


def test_a_disk_that_cannot_be_written_does_not_appear(tmp_path, shell):
    (tmp_path / "far" / "piece").mkdir(parents=True)
    (tmp_path / "disk").write_text("data")
    with pytest.raises(LabError):
        move_into(tmp_path / "disk", VmFolder("box", shell, str(tmp_path / "far"), True), "disk")
    assert (tmp_path / "disk").exists()
    assert not (tmp_path / "far" / "disk").exists()


def test_a_stale_pid_file_gets_no_process_stopped(tmp_path):
    lab = Lab(tmp_path)
    lab.host_state("vm1").mkdir(parents=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (lab.host_state("vm1") / "qemu.pid").write_text(f"{bystander.pid}\n")
        assert qemu.running_pid(lab, "vm1") is None
        qemu.stop(lab, "vm1")
        assert bystander.poll() is None


def test_ports_are_kept_unless_taken(tmp_path, shell):
    before = reserve_ports(Lab(tmp_path), "vm1", [22, 443], shell)
    with socket.create_server(("127.0.0.1", before[443])):
        after = reserve_ports(Lab(tmp_path), "vm1", [22, 443], shell)
    assert after[22] == before[22]
    assert after[443] not in before.values()


def test_the_ssh_configuration_follows_a_moved_lab(tmp_path, shell):
    reserve_ports(Lab(tmp_path / "before"), "vm1", [22], shell)
    moved = Lab((tmp_path / "before").rename(tmp_path / "after"))
    text = ssh_config(moved, "vm1").read_text()
    assert str(moved.root) in text
    assert str(tmp_path / "before") not in text


def test_two_labs_have_a_folder_each(tmp_path):
    labs = [Lab(tmp_path / name) for name in "ab"]
    for lab in labs:
        place_on_dead_box(lab, "vm1")
    assert len({read_placement(lab, "vm1").folder(lab, "vm1") for lab in labs}) == 2


def test_a_chip_is_flashed_only_where_it_is(tmp_path, shell):
    place_on_dead_box(Lab(tmp_path), "vm1")
    host = Vm(Lab(tmp_path), "vm1", "vm1", shell, print, None)
    with pytest.raises(UsageError, match="the chip of vm1 is on box"):
        open_flash_host(shell, host, "flashrom", "dummy:emulate=MX25L6436,image=chip.bin")


def test_a_vm_on_a_dead_machine_is_never_taken_for_off(lab_with_lost_vm):
    lab = lab_with_lost_vm
    lab.inventory.write_text(f"[vm]\nfar vm_host=box\nnear\n{DEAD}")
    far, near = json.loads(lab.run("status", "--json").stdout)
    assert (far["state"], far["vm_host"], near["state"]) == ("unreachable", "box", "off")
    assert "cannot reach box" in far["cause"]
    lab.inventory.write_text("[vm]\nnear\n")
    done = lab.run("down", status=1)
    assert "far, no longer in the inventory, may still be running" in done.stderr
    assert "near: already off" in done.stdout


def test_a_vm_does_not_leave_a_dead_machine(lab_with_lost_vm):
    lab_with_lost_vm.inventory.write_text(f"[vm]\nfar firmware_source=stock\n{DEAD}")
    assert "its chip is on box" in lab_with_lost_vm.run("flash", status=1).stderr
    assert read_placement(lab_with_lost_vm, "far").machine == "box"


@pytest.mark.slow
def test_a_dead_vm_host_is_tried_first_and_stops_no_other_vm(empty_lab):
    laptop = "old ansible_ssh_executable=/bin/false firmware_source=stock"
    vms = "far vm_host=old\nnear vm_cpu=nonesuch firmware_source=stock"
    empty_lab.inventory.write_text(f"[t60]\n{laptop}\n[vm]\n{vms}\n")
    said = empty_lab.run("up", "--no-run", status=1).stderr
    reached = ["old does not answer", "cannot reach old", "QEMU did not start on localhost"]
    assert sorted(reached, key=said.index) == reached


@pytest.mark.parametrize(("machine", "cause"), [("bxo", "not a host"), ("vm1", "is a VM")])
def test_a_vm_host_that_cannot_be_one_is_refused(empty_lab, machine, cause):
    empty_lab.inventory.write_text(f"[vm]\nvm1 vm_host={machine}\n")
    assert cause in empty_lab.run("flash", status=2).stderr


@pytest.mark.slow
@needs_root
def test_a_machine_that_forwards_nothing_is_refused(empty_lab, tmp_path):
    with other_machine(tmp_path / "box", forwarding="no") as box:
        empty_lab.inventory.write_text(f"[vm]\nvm1 vm_host=box\n[servers]\nbox {box.line}\n")
        assert "AllowTcpForwarding" in empty_lab.run("flash", status=1).stderr
        assert not box.vm_folders()


@needs_root
@pytest.mark.parametrize("forwarding", ["local", "no"])
def test_tunnels_are_judged_though_ssh_says_nothing(tmp_path, forwarding):
    with other_machine(tmp_path, forwarding) as box:
        options = f"-q -F none -oUserKnownHostsFile={box.folder}/known_hosts"
        key, ssh = f"{box.folder}/login_key", f"{box.folder}/ssh"
        target = SshTarget("box", "127.0.0.1", 2222, None, key, executable=ssh, arguments=options)
        refused = pytest.raises(LabError, match="AllowTcpForwarding")
        with target.session(root=True) as shell, refused if forwarding == "no" else nullcontext():
            _require_tunnels(target, shell)
