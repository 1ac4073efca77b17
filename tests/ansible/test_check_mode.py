"""Every playbook under --check says what would change, and changes nothing."""

import re
from pathlib import Path

import pytest

from smmlab.ansible.read_inventory import read_inventory
from smmlab.core.files import sha256_of
from smmlab.core.places import ASSETS
from tests.ansible.playbooks import changes, play
from tests.provision.flash.rig import Laptop

# site.yml imports those that are left out.
IMPORTED = ("converge", "groups", "lease", "nothing", "record_own_roles", "prepare")
PLAYBOOKS = sorted(p.name for p in ASSETS.glob("playbooks/*.yml") if p.stem not in IMPORTED)
# A running VM writes these itself.
THE_VMS_OWN = ("disk.img", "console.log", "tpm")


def stored(lab):
    files = [path for path in lab.root.rglob("*") if path.is_file()]
    return {path: sha256_of(path) for path in files if not path.name.startswith(THE_VMS_OWN)}


def check(lab, *playbooks, **environment):
    """What it says, with Ansible's folded lines joined."""
    before = stored(lab)
    said = play(lab, "--check", "-v", *playbooks, **environment)
    assert stored(lab) == before
    return " ".join(said.split())


def test_in_a_new_lab_with_an_empty_cache(empty_lab, tmp_path):
    said = check(empty_lab, *PLAYBOOKS, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []
    for change in (
        "get the build root, the guest image",
        "make it: 2 x core2duo",
        "make build",
        "back up the chip and write build",
        "run handshake, instructions",
        "scan its servers, at the depth quick",
        "build the report",
    ):
        assert f"would {change}" in said


def test_on_a_controller_that_has_no_ssh_yet(empty_lab, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(("ssh", "qemu")):
            (folder / program.name).symlink_to(program)
    assert "would build the report" in check(empty_lab, "site.yml", PATH=str(folder))


def test_a_laptop_that_is_off_stays_off(empty_lab):
    laptop = Laptop(empty_lab).switched(firmware_source="stock")
    said = check(empty_lab, "site.yml", "image.yml", "revive.yml")
    assert "would be turned on" in said
    assert "would write its disk image" in said
    assert (laptop.power, laptop.writes) == ("off", 0)


def test_a_silent_machine_passes_only_if_a_real_run_would_turn_it_on(empty_lab):
    Laptop(empty_lab).switched(firmware_source="stock")
    (laptop,) = (host.name for host in read_inventory(empty_lab) if "x200" in host.groups)
    silent = "ansible_ssh_executable=/bin/false"
    with empty_lab.inventory.open("a") as inventory:
        inventory.write(f"\n[linux]\nbox {silent}\n[others]\nbig {silent}\n")
        inventory.write(f"[vm]\nvm1 vm_host={laptop}\nvm2 vm_host=big\n")
    said = check(empty_lab, "converge.yml", status=4)
    assert f"would be made and flashed as needed, once {laptop} is up" in said
    assert re.findall(r"fatal: \[(\w+)\]: UNREACHABLE", said) == ["vm2", "box"]
    assert "FAILED" not in said


@pytest.mark.vm
def test_a_converged_lab_has_nothing_to_change(vm_lab):
    play(vm_lab, "converge.yml")  # mends what earlier tests have left
    assert changes(check(vm_lab, "converge.yml")) == 0
    assert changes(play(vm_lab, "converge.yml")) == 0


@pytest.mark.vm
@pytest.mark.slow
def test_a_lab_that_is_up_and_then_down(vm_lab):
    boot = vm_lab.ssh("cat /proc/sys/kernel/random/boot_id").stdout
    said = check(vm_lab, *PLAYBOOKS, "-e", "vm_memory=2G")
    assert "would shut it down, and change its memory_mib" in said
    assert "would be stopped" in said
    assert vm_lab.ssh("cat /proc/sys/kernel/random/boot_id").stdout == boot
    play(vm_lab, "down.yml")
    try:
        assert "would be turned on, and last ran build" in check(vm_lab, *PLAYBOOKS)
        assert vm_lab.status()["state"] == "off"
    finally:
        play(vm_lab, "converge.yml", "--skip-tags", "flash")
    assert vm_lab.status()["state"] == "up"
