"""Drift in a real guest: shown by --check, refused by a run, and mended by `up`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.vm

UNIT = "/etc/systemd/system/smmlab@.service"
STATE = f"stat -c '%a %U' {UNIT}; cat {UNIT}; pgrep 'smmlab|nginx'"
DEPLOY = """
- hosts: vm
  gather_facts: false
  roles: [smmlab.lab.server]
"""


def ansible_playbook(lab, *arguments):
    argv = [Path(sys.executable).with_name("ansible-playbook"), "-i", "inventory.ini", *arguments]
    return subprocess.run(argv, cwd=lab.root, input="", capture_output=True, text=True)


def converge(lab, *arguments):
    done = ansible_playbook(lab, "smmlab.lab.converge", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_programs_are_on_the_path(vm_lab):
    assert "public_key" in vm_lab.ssh("smmlab-ctl info --mode smm").stdout


def test_a_changed_unit_is_shown_then_left_alone_then_mended(vm_lab):
    usual = vm_lab.ssh(f"cat {UNIT}").stdout
    vm_lab.ssh(f"sed -i s/^LimitCORE=0/LimitCORE=7/ {UNIT}; chmod 666 {UNIT}")
    vm_lab.ssh("systemctl stop smmlab@smm")
    drifted = vm_lab.ssh(STATE).stdout
    try:
        assert "-LimitCORE=7\n+LimitCORE=0\n" in converge(vm_lab, "--check", "--diff")
        said = vm_lab.run("up", "--check").stdout
        assert f"{UNIT} has other content; mode 0666, not 0644" in said
        assert vm_lab.ssh(STATE).stdout == drifted
        status = vm_lab.status()
        assert status["behind"] == [f"Its files have changed since they were deployed: {UNIT}."]
        assert {mode["mode"]: mode["state"] for mode in status["modes"]}["smm"] == "inactive"
    finally:
        vm_lab.run("up", "--no-run")
    assert vm_lab.ssh(STATE).stdout.startswith(f"644 root\n{usual}")
    assert vm_lab.fetch(vm_lab.urls()["smm"])


@pytest.mark.slow
def test_every_other_kind_of_drift_is_mended_and_then_nothing_changes(vm_lab):
    state = (
        "cd /etc/smmlab; stat -c '%n %a %U:%G' . * keys/* /opt/smmlab/bin/* /usr/local/bin/*; "
        "sha256sum *.env keys/* /opt/smmlab/bin/*; systemctl is-enabled smmlab@openssl; "
        "getent passwd smmlab-keyd | cut -d: -f1"
    )
    usual = vm_lab.ssh(state).stdout
    vm_lab.ssh(
        "set -e; cd /etc/smmlab; echo PORT=1 >>openssl.env; chown nobody nginx.conf; "
        "chmod 755 keys; chmod 644 keys/openssl.key; chmod 666 smm.crt; rm smm.env; "
        "echo x >>/opt/smmlab/bin/smmlab-peek; rm /usr/local/bin/smmlab-ctl; "
        "systemctl disable -q --no-reload smmlab@openssl; sed -i /^smmlab-keyd:/d /etc/passwd"
    )
    assert "files have changed" in vm_lab.run("run", "--quick", "handshake", status=2).stderr
    converge(vm_lab)
    assert vm_lab.ssh(state).stdout == usual
    assert "changed=0" in converge(vm_lab)
    assert "changed=0" in converge(vm_lab, "--check")


@pytest.mark.slow
def test_a_play_that_stops_before_its_handlers_leaves_no_old_server_to_be_measured(vm_lab):
    """The server runs on an edited unit, and the play stops once it has written the right one."""
    limit = "grep 'open files' /proc/$(systemctl show -P MainPID smmlab@inprocess)/limits"
    vm_lab.ssh(
        f"set -e; cp /run/smmlab-inprocess/stamp /root; sed -i s/NOFILE=65536/NOFILE=4444/ {UNIT};"
        "systemctl daemon-reload; systemctl restart smmlab@inprocess;"
        "mv /root/stamp /run/smmlab-inprocess"
    )
    # Its handler comes first, as it is defined first.
    stopping = DEPLOY.replace("roles: [", "roles: [stop, ")
    handler = vm_lab.root / "roles/stop/handlers/main.yml"
    handler.parent.mkdir(parents=True)
    handler.write_text("- {name: Stop here, listen: Reload systemd, fail: {}}")
    (vm_lab.root / "stopping.yml").write_text(stopping)
    try:
        stopped = ansible_playbook(vm_lab, "stopping.yml")
        assert re.search(r"HANDLER \[stop : Stop here\].*\n.*fatal", stopped.stdout, re.S)
        assert "NOFILE=65536" in vm_lab.ssh(f"cat {UNIT}").stdout
        assert "4444" in vm_lab.ssh(limit).stdout
        refused = vm_lab.run("run", "--quick", "handshake", status=2)
        assert "not been restarted" in refused.stderr
    finally:
        vm_lab.run("up", "--no-run")
    assert "65536" in vm_lab.ssh(limit).stdout
