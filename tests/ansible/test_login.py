"""The lab's sessions and Ansible's modules log in alike, through plain ansible-playbook."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from smmlab.core.files import write_json
from smmlab.core.places import Lab
from smmlab.hosts.keys import host_key, login_key
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.placement import new_placement, write_placement
from smmlab.provision.laptop.login import login_config
from tests.ansible.sudo_host import ADA, ROOT, on_host, sudo_host

IN_SESSION = """
from smmlab.ansible.action import LabAction


class ActionModule(LabAction):
    def step(self, script="id -u"):
        return {"stdout": self.host.shell.run(["sh", "-c", script]).check().stdout.strip()}
"""
LOGIN = {"import_role": {"name": "smmlab.lab.login"}}
MODULE = {"command": "id -u", "become": "{{ lab_become }}"}
NO_KEY = "-oPubkeyAuthentication=no"


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with sudo_host(tmp_path_factory.mktemp("hosts")) as machine:
        yield machine


class Project:
    """Another project, with no configuration of ours."""

    def __init__(self, root, machine):
        self.root, self.machine = root, machine
        (root / "action_plugins").mkdir(parents=True)
        (root / "action_plugins/in_session.py").write_text(IN_SESSION)
        (root / "ansible.cfg").write_text("[defaults]\nforks=20\n")
        self.printed = ""

    def play(self, hosts, tasks, *options, group="linux", status=0, stdin="", **keywords):
        """The last task's result on each host. All of them are the one machine."""
        shared = {
            "ansible_ssh_executable": str(self.machine.folder / "ssh"),
            "ansible_ssh_transfer_method": "piped",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_control_path_dir": str(self.machine.folder),
            "ansible_pipelining": True,
        }
        inventory = {group: {"hosts": hosts, "vars": shared}}
        (self.root / "inventory.yml").write_text(yaml.dump(inventory))
        play = {"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}
        (self.root / "play.yml").write_text(yaml.dump([play]))
        results = self.root / "last-results"
        shutil.rmtree(results, ignore_errors=True)
        done = subprocess.run(
            [
                Path(sys.executable).with_name("ansible-playbook"),
                "-iinventory.yml",
                "play.yml",
                *options,
            ],
            cwd=self.root,
            env={
                **os.environ,
                "ANSIBLE_CALLBACKS_ENABLED": "tree",
                "ANSIBLE_CALLBACK_TREE_DIR": str(results),
            },
            input=stdin,
            capture_output=True,
            text=True,
            start_new_session=True,  # so that -K reads no terminal
        )
        self.printed = done.stdout + done.stderr
        assert done.returncode == status, self.printed
        return {path.name: json.loads(path.read_text()) for path in results.iterdir()}

    def vault(self, **variables):
        """Returns the option that opens it."""
        (self.root / "vault-key").write_text("open")
        text = VaultLib().encrypt(yaml.dump(variables), VaultSecret(b"open"))
        (self.root / "group_vars").mkdir()
        (self.root / "group_vars/all.yml").write_bytes(text)
        return "--vault-password-file=vault-key"


@pytest.fixture
def project(tmp_path, box):
    return Project(tmp_path / "project", box)


def session(script="id -u"):
    return {"in_session": {"script": script}}


def outputs(results):
    return {host: result.get("stdout", result.get("msg")) for host, result in results.items()}


def test_a_session_becomes_root_as_the_variables_say_and_shows_no_password(project):
    ada = {"ansible_user": "{{ 'a' ~ 'da' }}", "ansible_become_password": "{{ of_ada }}"}
    hosts = {
        "root": {},
        "no_password": {"ansible_user": "bob"},
        "unasked": {"ansible_user": "bob", "ansible_become_password": "{{ of_ada }}"},
        "sudo": ada,
        "ssh": {**ada, "ansible_password": "{{ of_ada }}", "ansible_ssh_extra_args": NO_KEY},
        "su": {**ada, "ansible_become_method": "su", "ansible_become_password": "{{ of_root }}"},
        "flags": {**ada, "ansible_become_flags": "-Hn --group=eve"},
        "exe": {"ansible_user": "bob", "ansible_become_exe": "sudo --group=ada"},
        "user": {"ansible_user": "bob", "ansible_become_user": "toor"},
    }
    vault = project.vault(of_ada=ADA, of_root=ROOT)
    look = session('echo $(id -u) $(id -gn) "${SUDO_USER-}" "$USER"; ps -eww -o args')
    said = outputs(project.play(hosts, [look], vault, "-vvvv"))
    assert {host: text.splitlines()[0].split() for host, text in said.items()} == {
        "root": ["0", "root", "root"],
        "no_password": ["0", "root", "bob", "root"],
        "unasked": ["0", "root", "bob", "root"],
        "sudo": ["0", "root", "ada", "root"],
        "ssh": ["0", "root", "ada", "root"],
        "su": ["0", "root", "ada"],
        "flags": ["0", "eve", "ada", "root"],
        "exe": ["0", "ada", "bob", "root"],
        "user": ["0", "toor", "bob", "toor"],
    }
    assert "xyzzy" not in project.printed


def test_each_mistake_is_named_and_only_silence_is_unreachable(project):
    ada = {"ansible_user": "ada"}
    cases = {
        "missing": (ada, "a password is required. Give it with -K"),
        "wrong": ({**ada, "ansible_become_password": "xyzzy"}, "become password .* was refused"),
        "wrong_su": (
            {**ada, "ansible_become_method": "su", "ansible_become_password": "xyzzy"},
            "become password .* was refused",
        ),
        "told_not_to": (
            {"ansible_user": "bob", "ansible_become": False},
            "ansible_become is false",
        ),
        "not_root": ({"ansible_user": "bob", "ansible_become_user": "eve"}, "become_user is eve"),
        "doas": ({**ada, "ansible_become_method": "runas"}, "the setting become_method runas"),
        "plugin": ({"ansible_connection": "psrp"}, "the setting connection psrp"),
        "key": ({"ansible_private_key": "xyzzy"}, "the setting private_key"),
        "wrong_ssh": (
            {**ada, "ansible_password": "xyzzy", "ansible_ssh_extra_args": NO_KEY},
            "SSH password .* was refused",
        ),
        "delegated": ({"other": "silent"}, "cannot honour delegate_to"),
        "silent": ({"ansible_port": 1}, "cannot reach silent: .*Connection refused"),
    }
    task = {**session(), "delegate_to": "{{ other | default(omit) }}"}
    results = project.play({host: case[0] for host, case in cases.items()}, [task], status=4)
    for host, (_, message) in cases.items():
        assert re.search(message, results[host]["msg"]), results[host]
    assert {host for host in results if results[host].get("unreachable")} == {"silent", "wrong_ssh"}
    assert "xyzzy" not in json.dumps(results)


def test_a_session_follows_ansible_cfg_extra_variables_and_what_was_typed(project):
    (project.root / "ansible.cfg").write_text(
        "[defaults]\nremote_user=ada\n[privilege_escalation]\nbecome_flags=--group=eve\n"
    )
    hosts = {"box": {"ansible_port": 1}}
    task = {**session('echo $SUDO_USER $(id -gn) "$PROXY"'), "environment": {"PROXY": "a b"}}
    results = project.play(hosts, [task], "-K", "-eansible_port=2222", stdin=f"{ADA}\n")
    assert outputs(results) == {"box": "ada eve a b"}


def test_a_playbook_can_ignore_a_host_that_is_unreachable(project):
    attest = {"import_role": {"name": "smmlab.lab.attest"}}  # it stores the silence as its finding
    ignoring = {"block": [session(), attest], "ignore_unreachable": True}
    tasks = [ignoring, {"debug": {"msg": "went on"}}]
    assert outputs(project.play({"off": {"ansible_port": 1}}, tasks)) == {"off": "went on"}


def test_a_lease_is_renewed_and_given_back_with_passwords_that_no_file_holds(project, tmp_path):
    login = {"ansible_user": "ada", "ansible_ssh_extra_args": NO_KEY, "lease_seconds": 2}
    login |= {"ansible_password": "{{ of_ada }}", "ansible_become_password": "{{ of_ada }}"}
    lease = "/var/lib/smmlab/leases/machine.beat"
    renewed = f'was=$(cat {lease}); while [ "$(cat {lease})" = "$was" ]; do sleep 0.1; done'
    search = f"grep -rlsF --devices=skip 'xyzz''y #1' {project.root} /proc/[0-9]*/cmdline"
    tasks = [
        {"import_role": {"name": "smmlab.lab.lease"}},
        session(renewed),
        {"local_action": f"shell {search} || true"},
    ]
    (project.root / "ansible.cfg").write_text("[defaults]\nlocal_tmp=tmp\n")
    options = [project.vault(of_ada=ADA), "-eansible_su_pass=typed"]
    assert outputs(project.play({"box": login}, tasks, *options)) == {"box": ""}
    assert "typed" not in on_host(project.machine, f"cat {lease.removesuffix('.beat')}")
    gone = f"timeout 20 sh -c 'until grep -q released {lease}; do sleep 0.1; done'"
    on_host(project.machine, gone)


def test_lab_become_is_root_with_sudo_and_without_it(project):
    hosts = {"root": {"ansible_become_exe": "/no/sudo"}, "bob": {"ansible_user": "bob"}}
    swapped = {**MODULE, "delegate_to": "{{ 'bob' if inventory_hostname == 'root' else 'root' }}"}
    tasks = [LOGIN, {**MODULE, "register": "own", "failed_when": "own.stdout != '0'"}, swapped]
    assert outputs(project.play(hosts, tasks)) == {"root": "0", "bob": "0"}


def test_a_module_meets_a_laptop_in_its_image_or_its_own_system(project, box):
    lab = Lab(project.root)
    for host in ("image", "own"):
        host_key(lab, host)
        login_config(lab, host).touch()
    shutil.copy(box.folder / "key", host_key(lab, "image").private)
    on_host(box, "cat >>/etc/ssh/lab_key.pub", login_key(lab).public + "\n")
    hosts = {host: {"ansible_user": "bob"} for host in ("image", "own")}
    who = 'echo $(id -u) "${SUDO_USER-}"'
    tasks = [
        LOGIN,
        {**session(who), "register": "in_session"},
        {"shell": f"{who} {{{{ in_session.stdout }}}}", "become": "{{ lab_become }}"},
    ]
    said = outputs(project.play(hosts, tasks, group="x200"))
    assert {host: text.split() for host, text in said.items()} == {
        "image": ["0", "0"],
        "own": ["0", "bob", "0", "bob"],
    }


def test_a_laptops_dead_connection_holds_up_no_later_task_and_none_lingers(project, box):
    """A stopped sshd is as silent as one whose power was cut."""
    old = "kill -STOP $(cat /run/before) || true"
    tasks = [
        LOGIN,
        {"raw": "echo $PPID >/run/before"},
        session(old),
        {"raw": "echo $PPID", "timeout": 30, "loop": [1, 2]},
    ]
    results = project.play({"laptop": {}}, tasks, group="x200")
    first, second = (item["stdout"] for item in results["laptop"]["results"])
    assert first == second
    assert list(box.folder.glob("smmlab-*")) == []


@pytest.mark.vm
def test_an_ad_hoc_command_reaches_the_vm_despite_the_laptops_settings(vm_lab):
    laptops = "ansible_user=ada ansible_become=true ansible_port=1 ansible_ssh_common_args=-4p1"
    # With -i, as this lab's path has a comma.
    argv = [Path(sys.executable).with_name("ansible"), "-iinventory.ini", "vm1", "-mping"]
    argv += ["-e", laptops]
    done = subprocess.run(argv, cwd=vm_lab.root, input="", capture_output=True, text=True)
    assert "pong" in done.stdout, done.stdout + done.stderr


def test_a_vm_is_reached_through_a_machine_that_needs_passwords_which_no_file_holds(project, box):
    """The machine's own sshd stands in for the guest's."""
    lab = Lab(project.root)
    shutil.copy(box.folder / "key", host_key(lab, "guest").private)
    on_host(box, "cat >>/etc/ssh/lab_key.pub", login_key(lab).public + "\n")
    write_placement(lab, "guest", new_placement("guest", "box", SshTarget("box", "outdated")))
    write_json(lab.host_state("guest") / "ports.json", {22: 2222})
    (project.root / "typed").write_text(ADA)
    (project.root / "more.ini").write_text(
        f"[servers]\nbox {box.login} ansible_ssh_extra_args={NO_KEY}\n"
        "[all:vars]\nansible_user=ada\nansible_become=true\nansible_connection=ssh\n"
    )
    tasks = [
        LOGIN,
        {**session("echo $USER ${SUDO_USER-}"), "register": "in_session"},
        {"shell": "echo $USER ${SUDO_USER-} {{ in_session.stdout }}"},
    ]
    options = ["-imore.ini", "--limit=guest", "--connection-password-file=typed"]
    results = project.play({"guest": {}}, tasks, *options, group="vm")
    assert outputs(results) == {"guest": "root root"}
    stored = b"".join(path.read_bytes() for path in lab.state.rglob("*") if path.is_file())
    assert b'"user": "ada"' in stored
    assert b"xyzzy" not in stored


def test_the_labs_playbook_reports_though_its_only_host_is_silent(empty_lab):
    empty_lab.inventory.write_text("[linux]\noff ansible_ssh_executable=/bin/false\n")
    done = empty_lab.run("attest", status=1)
    assert "cannot reach off" in done.stderr
    assert "Build the report" in done.stdout
