import os
import pty
import subprocess

import pytest

from smmlab.hosts.vm.qemu import CONSOLE_LOG
from tests.ansible.users_ansible import encrypted, write
from tests.end_to_end.faults.machines import machines


@pytest.fixture
def box(empty_lab, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("sshd and its namespaces need root")
    with machines(tmp_path, ["box"]) as (machine,):
        empty_lab.inventory.write_text("[linux]\nbox\n[others]\npi\n")
        route = encrypted(machine.login.replace("=", ": "), "sesame")
        write(empty_lab.root / "host_vars/box.yml", route)
        yield ["--vault-password-file", write(tmp_path / "password", "sesame")]


def test_ssh_runs_a_command_on_the_only_host_and_has_its_status(empty_lab, box, tmp_path):
    done = empty_lab.run("ssh", *box, "--", "cat", "-u", "/etc/machine-folder; exit 7", status=7)
    assert done.stdout == f"{tmp_path}/box\n"


def test_ssh_without_a_command_gives_a_shell_with_a_terminal(empty_lab, box):
    ours, theirs = pty.openpty()
    os.write(ours, b"test -t 0 && exit 7; exit 8\n")
    command = empty_lab.command("ssh", "box", *box)
    assert subprocess.run(command, stdin=theirs, stdout=theirs).returncode == 7
    os.close(ours)
    os.close(theirs)


def test_console_prints_a_vms_log_and_runs_another_hosts_reader(empty_lab):
    reader = "power_console_command='echo {{ inventory_hostname }} boots'"
    empty_lab.inventory.write_text(f"[vm]\nvm1\n[t60]\nold {reader}\n")
    assert "name a host. There is vm1, old" in empty_lab.run("console", status=2).stderr
    assert "smmlab up" in empty_lab.run("ssh", "vm1", status=2).stderr
    log = write(empty_lab.host_state("vm1") / CONSOLE_LOG, "coreboot\n" * 20)
    assert empty_lab.run("console", "vm1").stdout == log.read_text()
    assert empty_lab.run("console", "old").stdout == "old boots\n"


@pytest.mark.vm
def test_both_reach_the_vm(vm_lab):
    assert vm_lab.run("ssh", "--", "cat", "/sys/class/dmi/id/bios_vendor").stdout == "coreboot\n"
    assert "coreboot" in vm_lab.run("console", errors="replace").stdout
