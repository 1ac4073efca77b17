import importlib.util
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
from collections import namedtuple
from pathlib import Path

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from smmlab.ansible.read_inventory import InventoryHost, read_inventory
from smmlab.ansible.variable_typos import misspelled_variables
from smmlab.ansible.variables import lab_variables
from smmlab.core.errors import UsageError
from smmlab.core.files import write_atomically, write_json
from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.workflows.doctor import controller
from smmlab.workflows.doctor.all_checks import run_checks

INI = "[vm]\nvm1 vm_memory=2G server_modes=nginx,smm vm_tpm=yes\n"
YAML = "vm:\n  hosts:\n    vm1:\n      vm_memory: 2G\n      server_modes: nginx,smm\n"


def faults(folder, content, name="inventory.ini"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = [each for each in run_checks(Lab(folder)) if each.state == "fault"]
    assert all(each.fix for each in found)
    return "\n".join(f"{each.detail}. {each.fix}" for each in found)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (INI.replace("\n", "\r\n"), "inventory.ini"),
        (f"# mine\n{INI}".encode("utf-8-sig"), "inventory.ini"),
        (INI.replace("2G", '"2G"').replace("yes", "True # on"), "inventory.ini"),
        (
            "[vm]\nvm1\n[vm:vars]\nvm_memory = '2G'\nserver_modes=['nginx', 'smm']\n",
            "inventory.ini",
        ),
        (YAML.replace("\n", "\r\n").encode("utf-8-sig"), "inventory.yml"),
    ],
)
def test_an_inventory_works_as_people_save_it(tmp_path, content, name):
    assert faults(tmp_path, content, name) == ""
    (host,) = (each for each in read_inventory(Lab(tmp_path)) if "vm" in each.groups)
    assert (host.name, host.variables["vm_memory"]) == ("vm1", "2G")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (INI.encode("utf-8-sig"), ["byte order mark"]),
        (INI.encode("utf-16"), ["UTF-16"]),
        (f"# mine\n---\n{YAML}", ["Rename it to inventory.yml"]),
        (
            "[t60]\na power_driver=command ansible_host=ADDRESS firmware_source=coreboot\n"
            "b power_driver=wol image_address=banana\nc power_driver=qemu lease_seconds=abc\n",
            ["power_on_command", "ADDRESS", "no flash_pro", "wol_mac", "banana", "group vm", "abc"],
        ),
        (
            "[vm]\nvm1 scan_depth=ful\nvm2 vm_host=vm1 bench_experiments=tpm\n",
            ["scan_depth=ful", "itself a VM", "whole lab"],
        ),
        ("[vm]\nvm1 no_value\n", ["no_value"]),
        ("[vms]\nvm1\n[X200]\na\n", ["Did you mean vm?", "Did you mean x200?", "no host is in"]),
        ("[vm]\nvm1\n[vm:vars]\nvm_cpu=max # new\n", ["a comment needs a line of its own"]),
        (
            "[x200]\na\nb firmware_source=coreboot firmware_board=x220 flash_host=pi\n"
            "[vm]\nvm1 vm_cpus=9 vm_tpm=maybe server_modes=smn power_driver=qmeu\n",
            [
                "a must state",
                "no board 'x220'",
                "flash_host=pi",
                "vm_cpus=9",
                "maybe",
                "smn",
                "qmeu",
            ],
        ),
    ],
)
def test_each_fault_of_an_inventory_is_named(tmp_path, content, said):
    found = faults(tmp_path, content)
    assert [text for text in said if text not in found] == []


def test_templates_and_vaults_are_checked_by_their_values_which_are_not_shown(tmp_path):
    def vaulted(text):
        sealed = VaultLib().encrypt(text, VaultSecret(b"open")).decode()
        return "!vault |\n" + textwrap.indent(sealed, "  ")

    (tmp_path / "key").write_text("open")
    (tmp_path / "inventory.ini").write_text("[vm]\nvm1\n")
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/vm1.yml").write_text(
        'vm_cpus: "{{ 3 * 3 }}"\nvm_memory: "{{ 1 + 1 }}G"\nvm_cpu: "{{ of_a_play }}"\n'
        'vm_accel: "{{ vaulted }}"\npower_on_command: "a #1"\nflash_chip: "quoted #1"\n'
        f"vaulted: {vaulted('hidden')}lease_seconds: {vaulted('60')}scan_depth: {vaulted('hidden')}"
    )

    def named(*flags):
        found = [each for each in run_checks(Lab(tmp_path), flags) if each.state == "fault"]
        assert "hidden" not in str(found)
        return sorted(each.detail.split()[2].partition("=")[0] for each in found)

    assert named() == ["vm_cpus"]
    assert named(f"--vault-password-file={tmp_path}/key") == ["scan_depth", "vm_accel", "vm_cpus"]


def test_a_name_like_one_of_ours_is_a_note_and_stops_no_playbook(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 vm_hosts=mine firmware_flavor=delay\n")
    found = [each for each in run_checks(empty_lab) if each.topic == "inventory"]
    assert [(each.state, each.detail.split()[-1]) for each in found] == [
        ("note", "vm_host?"),
        ("note", "firmware_flavour?"),
        ("ok", "host"),
    ]
    argv = [sys.executable, "-m", "ansible.cli.playbook", "smmlab.lab.status"]
    subprocess.run(argv, cwd=empty_lab.root, input=b"", capture_output=True, check=True)
    own = ["vm_notes", "server_name", "ansible_ssh_host", "ansible_hostname", "ansible_ssh_user"]
    results = ["firmware_built", "bench_planned", "lease_taken", "audit_started", "scan_started"]
    assert not list(misspelled_variables(dict.fromkeys([*own, *results, *lab_variables()], "x")))


def test_a_yaml_inventory_runs_and_two_are_refused(empty_lab):
    (empty_lab.root / "inventory.yml").write_text(YAML)
    assert "both inventory.ini and inventory.yml" in empty_lab.run("status", status=2).stderr
    (empty_lab.root / "inventory.ini").unlink()
    assert empty_lab.status()["state"] == "off"


def test_another_system_is_told_what_it_lacks(empty_lab, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in ("env", "sh", "timeout", "grep", "git", "sleep"):
        (programs / name).symlink_to(shutil.which(name))
    done = empty_lab.run("doctor", "--json", status=1, env={**os.environ, "PATH": str(programs)})
    (tools,) = (each for each in json.loads(done.stdout) if each["topic"] == "tools")
    assert {"qemu-system-x86_64", "h2load", "apt-get"} <= {*tools["detail"].split()} - {"git"}
    assert "nghttp2-client" in tools["fix"]


def test_a_full_disk_a_taken_port_and_a_wish_for_kvm_are_named(tmp_path, monkeypatch):
    lab = Lab(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1 << 20))
    monkeypatch.setattr(controller, "why_not_kvm", lambda _: "it has no SMM")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        write_json(lab.host_state("vm1") / "ports.json", {22: taken.getsockname()[1]})
        vm = InventoryHost("vm1", frozenset(["vm"]), {"vm_accel": "kvm"})
        found = {(each.topic, each.state) for each in controller.findings(lab, [vm])}
    assert {("disk", "fault"), ("ports", "note"), ("kvm", "fault")} <= found


def test_colour_is_for_terminals_and_the_shell_can_complete(empty_lab):
    on_a_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    argv = [sys.executable, "-c", on_a_terminal, *empty_lab.command("doctor")]
    assert b"\x1b[32mok" in subprocess.check_output(argv, stdin=subprocess.DEVNULL)
    plain = {**os.environ, "NO_COLOR": "1"}
    assert b"\x1b" not in subprocess.check_output(argv, stdin=subprocess.DEVNULL, env=plain)
    assert "\x1b" not in empty_lab.run("doctor").stdout + empty_lab.run("down").stdout
    (empty_lab.experiments / "interest.yml").touch()
    words = {"COMP_WORDS": f"smmlab -C {empty_lab.root} run inter", "COMP_CWORD": "4"}
    offered = empty_lab.run(env={**os.environ, "_SMMLAB_COMPLETE": "bash_complete", **words})
    assert offered.stdout.split() == ["plain,interest", "plain,interference"]


@pytest.mark.parametrize(
    ("content", "said"),
    [("vm:\n  hosts:\n    - vm1\n", "requires a dictionary. "), ("vm:\n\thosts:\n", "line 2")],
)
def test_a_fault_in_yaml_is_named_as_one(tmp_path, content, said):
    assert said in faults(tmp_path, content, "inventory.yml")


@pytest.mark.parametrize(
    ("settings", "said"),
    [("experiments: [handshak]", "handshak"), ("ref: no-such-ref", "no-such-ref")],
)
def test_a_night_that_could_not_start_gets_no_timer(empty_lab, settings, said):
    (empty_lab.root / "nightly.yml").write_text(settings)
    assert said in faults(empty_lab.root, INI)
    assert said in empty_lab.run("nightly", "--install", status=2).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("port: 1\nexposed_to: []", "mode.yml: summary: Field required"),
        ("- port", "must be a YAML mapping"),
        ("port: 8439\nexposed_to: []\nsummary: s", "new and the proxy both have port 8439"),
    ],
)
def test_a_faulty_definition_is_named(tmp_path, monkeypatch, text, said):
    write_atomically(tmp_path / "server/modes/new/mode.yml", text)
    monkeypatch.setattr("smmlab.core.asset_definitions.ASSETS", tmp_path)
    with pytest.raises(UsageError, match=said):
        all_modes.__wrapped__()


def test_no_variable_of_ansibles_own_is_taken_for_a_slip():
    package = Path(importlib.util.find_spec("ansible").origin).parent
    sources = ["config/base.yml", "plugins/connection/ssh.py", "plugins/become/sudo.py"]
    text = "".join((package / name).read_text() for name in sources)
    names = set(re.findall(r"name: (ansible_\w+)", text))
    assert "ansible_private_key_file" in names
    assert list(misspelled_variables(dict.fromkeys(names, ""))) == []
