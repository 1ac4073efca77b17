"""A lab as an Ansible project: its inventory in any form, the group `lab`, and what init writes."""

import json
import os
import re
import subprocess
import textwrap

import pytest

from smmlab.ansible.lab_directory import lab_of_source
from smmlab.ansible.read_inventory import read_inventory
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import GROUPS
from smmlab.core.inventory_setting import read_config
from smmlab.core.places import ASSETS, NEW_LAB, Lab
from smmlab.workflows.doctor import ansible_config
from smmlab.workflows.doctor.all_checks import run_checks
from tests.ansible.users_ansible import encrypted, plain, play, write

SCRIPT = """#!/bin/sh\necho '{"vm": ["scripted"], "_meta": {"hostvars": {}}}'\n"""
CONSTRUCTED = "plugin: constructed\ngroups: {vm: \"inventory_hostname == 'built'\"}\n"


def hosts(lab, *flags):
    return {host.name: host for host in read_inventory(lab, flags)}


def test_a_playbook_in_a_new_lab_just_runs_and_any_inventory_has_the_group_lab(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1\n[other]\npi\n")
    write(empty_lab.root / "group_vars/lab.yml", "word: shared\n")
    write(empty_lab.root / "roles/mine/tasks/main.yml", "- debug: {msg: 'a {{ word }} word'}\n")
    write(empty_lab.root / "plays/mine.yml", play("  - import_role: {name: mine}\n", "all"))
    said = plain(empty_lab.root, "ansible-playbook", "plays/mine.yml", "--limit", "lab")
    assert said.count("a shared word") == 1
    assert "Deploy" in plain(empty_lab.root, "ansible-playbook", "site.yml", "--list-tasks")


def test_the_group_lab_changes_no_value_of_a_lab_that_has_only_an_inventory(tmp_path):
    lab = Lab(tmp_path)
    lab.inventory.write_text(
        "[vm]\nvm1\n[wide]\nvm1\n[vm:vars]\nmost=vm\nmore=vm\n[wide:vars]\nmost=wide\n"
        "[lab:vars]\nmore=lab\nleast=lab\n[all:vars]\nleast=all\n"
    )
    assert hosts(lab)["vm1"].variables == {"most": "wide", "more": "vm", "least": "lab"}


def test_the_shipped_inventory_has_every_kind_in_the_group_lab():
    text = (NEW_LAB / "inventory.ini").read_text()
    assert text.partition("[lab:children]")[2].partition("[")[0].split() == list(GROUPS)
    assert all(f"\n[{group}]\n" in text for group in GROUPS)


@pytest.mark.parametrize("name", ["ansible.cfg", "inventory.ini"])
def test_a_fresh_clone_starts_as_a_new_lab_does(name):
    staged = subprocess.check_output(["git", "show", f":{name}"], cwd=ASSETS)
    assert staged == (NEW_LAB / name).read_bytes()


def test_a_folder_with_a_script_and_a_plugin_keeps_its_state_in_the_lab(empty_lab, tmp_path):
    root = empty_lab.root
    empty_lab.inventory.unlink()
    write(root / "sites/one/1.ini", "built\n")
    write(root / "sites/one/2.sh", SCRIPT, 0o755)
    write(root / "sites/one/3.yml", CONSTRUCTED)
    write(root / "host_vars/built.yml", "power_boot_timeout: soon\n")
    config = root / "ansible.cfg"
    config.write_text(config.read_text().replace("inventory.ini", "sites/one"))
    done = empty_lab.run("status", "--json", status=2)
    assert [each["host"] for each in json.loads(done.stdout)] == ["scripted"]
    assert "power_boot_timeout" in done.stderr
    assert "power_boot_timeout" in plain(root, "ansible-playbook", "smmlab.lab.status", status=2)
    task = "  - {smmlab.lab.start_inspection: {kind: audit}, run_once: true}\n"
    file = write(tmp_path / "mine.yml", play(task, "vm"))
    plain(tmp_path, "ansible-playbook", "-i", root / "sites/one", file)
    assert len(list(empty_lab.results.glob("*-audit"))) == 1
    assert len(list((root / "sites").rglob("*"))) == 4


@pytest.mark.parametrize(
    ("files", "source", "lab"),
    [
        (["a/inventory.ini"], "a/inventory.ini", "a"),
        (["a/hosts"], "a/hosts", "a"),
        (["a/inventory/vms.yml"], "a/inventory", "a"),
        (["a/inventory/vms.yml"], "a/inventory/vms.yml", "a"),
        (["ansible.cfg", "a/inventory.ini"], "a/inventory.ini", "."),
        (["ansible.cfg", "a/inventory.ini", "a/state/lock"], "a/inventory.ini", "a"),
        (["ansible.cfg", "b/inventory.ini"], "b/inventory.ini", "b"),
    ],
)
def test_the_lab_of_an_inventory(tmp_path, files, source, lab):
    for name in files:
        write(tmp_path / name, "[defaults]\ninventory = a/inventory.ini\n")
    assert lab_of_source(str(tmp_path / source)).root == tmp_path / lab


def test_a_variable_chooses_an_inventory_only_within_the_lab(tmp_path, monkeypatch):
    lab = Lab(tmp_path / "lab")
    monkeypatch.setenv("ANSIBLE_INVENTORY", str(lab.root / "staging"))
    assert lab.inventories == [lab.root / "staging"]
    monkeypatch.setenv("ANSIBLE_INVENTORY", str(tmp_path / "work"))
    assert lab.inventories == [lab.root / "inventory.ini"]


def test_a_relative_variable_starts_where_the_user_is(empty_lab, tmp_path):
    write(empty_lab.root / "staging.ini", "[vm]\nstaged\n")
    env = {**os.environ, "ANSIBLE_INVENTORY": "lab/staging.ini"}
    assert "staged has not been" in empty_lab.run("ssh", env=env, cwd=tmp_path, status=2).stderr


def test_an_inventory_may_turn_to_yaml_and_its_secrets_are_not_listed(empty_lab):
    empty_lab.inventory.unlink()
    secret = textwrap.indent(encrypted("hidden", "sesame"), " " * 8)
    write(empty_lab.root / "inventory.yml", f"vm:\n  hosts:\n    a:\n      b: !vault |\n{secret}")
    assert hosts(empty_lab)["a"].variables == {"b": "{{ vault }}"}


def test_a_script_that_fails_is_named_with_its_error(tmp_path):
    write(tmp_path / "inventory/cloud", "#!/bin/sh\necho no token >&2; exit 1\n", 0o755)
    with pytest.raises(UsageError, match=r"(?s)cannot read .*inventory/cloud.*no token"):
        hosts(Lab(tmp_path))


def test_a_script_that_is_not_executable_is_named_as_that(tmp_path):
    write(tmp_path / "inventory/cloud.py", "#!/usr/bin/python3\nimport json\n")
    with pytest.raises(UsageError, match=r"inventory/cloud.py: .* not executable"):
        hosts(Lab(tmp_path))


def test_init_adds_only_what_an_old_lab_lacks_and_no_path_of_this_machine(empty_lab, tmp_path):
    old = tmp_path / "old"
    kept = {name: write(old / name, "# mine\n") for name in ("inventory.yml", "group_vars/lab")}
    assert "ansible.cfg" in empty_lab.run("init", "--missing", old).stdout
    assert all(path.read_text() == "# mine\n" for path in kept.values())
    assert not (old / "inventory.ini").exists()
    assert not (old / "group_vars/lab.yml").exists()
    assert "inventory = inventory.yml\n" in (old / "ansible.cfg").read_text()
    written = "".join(path.read_text() for path in old.rglob("*") if path.is_file())
    assert str(tmp_path) not in written
    assert str(ASSETS) not in written


def test_the_lines_that_init_and_doctor_name_mend_a_users_own_configuration(empty_lab):
    def fixes():
        return [each.fix for each in run_checks(empty_lab) if each.topic == "ansible"]

    assert "fix:" not in empty_lab.run("init", "--missing", ".").stdout
    empty_lab.inventory.write_text("[vm]\nvm1\n")
    config = write(empty_lab.root / "ansible.cfg", "[defaults]\nforks = 9\n")
    said, mended = empty_lab.run("init", "--missing", ".").stdout, read_config(config)
    for fix in fixes():
        assert fix in said
        section, key, value = re.fullmatch(r"under \[(\w+)\], set (\w+) = (.*)", fix).groups()
        mended.read_dict({section: {key: value}})
    with config.open("w") as file:
        mended.write(file)
    assert not list(ansible_config.findings(empty_lab))
    assert "vm1 has not been started" in plain(empty_lab.root, "ansible", "lab", "-mping", status=4)


@pytest.mark.parametrize("stated", ["hosts.yml", "../elsewhere/hosts"])
def test_init_writes_no_ini_into_yaml_or_outside_the_lab(empty_lab, tmp_path, stated):
    config = write(tmp_path / "around/new/ansible.cfg", f"[defaults]\ninventory = {stated}\n")
    assert "does not exist" in empty_lab.run("init", config.parent, status=2).stderr
    assert [path for path in (tmp_path / "around").rglob("*") if path.is_file()] == [config]
