"""A host in the group linux, through plain ansible-playbook. It is an sshd in namespaces."""

import os

import pytest

from smmlab.ansible.read_inventory import read_inventory
from smmlab.core.places import ASSETS, Lab
from smmlab.results.store import read_runs
from smmlab.workflows.doctor.inventory import findings
from tests.ansible.test_host_kinds import ansible_playbook
from tests.end_to_end.faults.machines import machines

PLAYBOOKS = ASSETS / "playbooks"
FOR_LAPTOPS = """
[all:vars]
firmware_source=coreboot
firmware_board=x200
flash_programmer=dummy
flash_unattended=true
power_driver=command
power_on_command=touch switched
power_off_command=touch switched
"""
EXPERIMENT = """\
tool:
  command: echo value 7
  metrics: {value: {pattern: 'value (\\d+)', unit: 1/s, better: higher}}
factors: {way: [old, new]}
baseline: old
repetitions: 1
"""
DEPLOY = "- {hosts: linux, gather_facts: false, roles: [smmlab.lab.server]}"
EVERYTHING = f"""\
- import_playbook: {PLAYBOOKS}/converge.yml
- import_playbook: {PLAYBOOKS}/run.yml
  vars: {{bench_experiments: [trial], report_later: true}}
- import_playbook: {PLAYBOOKS}/down.yml
- import_playbook: {PLAYBOOKS}/restore.yml
- hosts: lab
  gather_facts: false
  tasks:
    - import_role: {{name: smmlab.lab.flash, tasks_from: restore}}
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="sshd and its namespaces need root")
def test_it_is_measured_and_left_alone_whatever_is_set_for_the_laptops(tmp_path):
    lab = Lab(tmp_path / "lab")
    lab.experiments.mkdir(parents=True)
    (lab.experiments / "trial.yml").write_text(EXPERIMENT)
    (lab.root / "own.yml").write_text(EVERYTHING)
    (lab.root / "deploy.yml").write_text(DEPLOY)
    with machines(tmp_path, ["box"]) as (box,):
        names = {"sys_vendor": "Acme", "product_name": "Rack 9", "product_serial": "SN8812734"}
        for name, text in (names | {"bios_version": "smmlab-0123456789abcdef"}).items():
            box.path(f"/sys/class/dmi/id/{name}").write_text(f"{text}\n")
        lab.inventory.write_text(f"[linux]\nbox {box.login} server_modes=none\n{FOR_LAPTOPS}")
        done = ansible_playbook(lab.root, "own.yml")
        assert "box is in the group linux, so it is never flashed" in done.stdout, done.stdout
        lab.inventory.write_text(f"[linux]\nbox {box.login}\n")
        said = ansible_playbook(lab.root, "deploy.yml").stdout
        assert "box does not run systemd" in said, said
        assert box.events == []
    assert not (lab.root / "switched").exists()
    assert not lab.firmware.exists()
    written = {path.relative_to(box.folder / "etc").parts[0] for path in box.folder.glob("etc/*")}
    assert written == {"machine-folder", "smmlab"}
    ((folder, run),) = read_runs(lab)
    assert [sample.status for sample in folder.read_samples()] == ["valid"] * 2
    (setup,) = run.setups.values()
    assert setup.platform.split("/")[1] == "Acme Rack 9"
    assert "SN8812734" not in run.model_dump_json()


def test_a_host_that_asks_for_what_its_kind_rules_out_is_refused(tmp_path):
    (tmp_path / "inventory.ini").write_text(
        "[linux]\nflashed firmware_source=coreboot\nswitched\nboth\n"
        "moved firmware_source=stock power_boot_timeout=9\n[x200]\nboth\n[lab]\nbare\n"
        f"[lab:children]\nlinux\n{FOR_LAPTOPS}"
    )
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/switched.yml").write_text("power_driver: wol\n")
    (tmp_path / "own.yml").write_text(
        "- hosts: lab\n  gather_facts: false\n  tasks:\n"
        "    - import_role: {name: smmlab.lab.firmware, tasks_from: build}\n"
    )
    said = ansible_playbook(tmp_path, "own.yml").stdout
    assert "flashed is in the group linux, so it is never flashed. Remove its firmware_s" in said
    assert "never turned on or off. Remove its power_driver" in said
    assert "both is in both linux and x200" in said
    assert "bare is in the group lab, so it must be in vm, x200, t60 or linux too" in said
    assert said.count("failed=1") == 4
    assert "ok: [moved]" in said


def test_doctor_tells_a_hosts_own_variable_from_one_for_the_laptops(tmp_path):
    (tmp_path / "inventory.ini").write_text(
        f"[linux]\nbox\nasks flash_programmer=internal\n[x200]\nx200a\n{FOR_LAPTOPS}"
    )
    lab = Lab(tmp_path)
    assert [each.detail for each in findings(lab, read_inventory(lab))] == [
        "asks is in the group linux, so it is never flashed. Remove its flash_programmer from the "
        "inventory"
    ]


def test_a_laptops_programmer_may_not_lead_to_its_chip(tmp_path):
    (tmp_path / "inventory.ini").write_text(
        "[linux]\nbox\n[x200]\nx200a ansible_ssh_executable=false firmware_source=coreboot "
        "flash_programmer=linux_mtd flash_host=box\n"
    )
    (tmp_path / "own.yml").write_text(
        "- hosts: x200\n  gather_facts: false\n  tasks:\n"
        "    - import_role: {name: smmlab.lab.flash, tasks_from: restore}\n"
    )
    said = ansible_playbook(tmp_path, "own.yml").stdout
    assert "never flashed, and the programmer linux_mtd may reach its own chip" in said, said
