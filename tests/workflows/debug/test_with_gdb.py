"""Real GDB on a real VM."""

import os
import re
import signal
import stat
import subprocess
import time
from contextlib import contextmanager

import pytest

from smmlab.core.places import ASSETS
from smmlab.hosts.vm.gdb_stub import GDB_SOCKET
from smmlab.hosts.vm.monitor import ask_monitor
from smmlab.hosts.vm.placement import open_vm_folder
from tests.labs import new_lab

pytestmark = pytest.mark.timeout(600)


def gdb_words(*commands):
    return ["--", "-nx", *(f"-ex={command}" for command in commands)]


def is_running(lab):
    with open_vm_folder(lab, "vm1") as folder:
        return "running" in ask_monitor(folder, "info status")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def assert_left_as_it_was(lab):
    """A breakpoint that was left would stop this signature."""
    assert not (lab.host_state("vm1") / GDB_SOCKET).exists()
    with open_vm_folder(lab, "vm1") as folder:
        assert "gdb.sock" not in ask_monitor(folder, "info chardev")
    assert is_running(lab)
    assert lab.fetch(lab.urls()["smm"])


def check_a_signature_is_followed(lab, word_bits):
    # Each condition reads a variable in the other mode than that of the stop before it.
    commands = [
        "break enclave_key_sign if count == 1",
        "break sign_group if count == 1",
        "break enclave_vault_set_signatures if signatures == enclave_vault.signatures.value + 1",
        "sign",
        "backtrace",
        "continue",
        "backtrace",
        'printf "pointers have %d bits\\n", 8 * sizeof(scalar)',
        "continue",
        "print $ecx = 7",
        "kill",
        "quit 5",
    ]
    done = lab.run("debug", *gdb_words(*commands), "-batch", status=5, timeout=120)
    stops = re.findall(r"Breakpoint \d[.\d]*, (\w+) .* at (\S+):(\d+)\n\3\t(.*)", done.stdout)
    names = [name for name, *_ in stops]
    assert names == ["enclave_key_sign", "sign_group", "enclave_vault_set_signatures"]
    for _, file, line, text in stops:
        assert (ASSETS / file).read_text().splitlines()[int(line) - 1] == text
    assert re.search(r"#1 .* enclave_run_sign .*op_sign.c", done.stdout)
    assert re.search(r"#\d .* enclave_p256_sign .*p256.c", done.stdout)
    assert f"pointers have {word_bits} bits" in done.stdout
    assert "scalar=..." in done.stdout
    assert "Error in testing" not in done.stderr
    assert "Writing to registers is not allowed" in done.stderr
    assert_left_as_it_was(lab)


@pytest.mark.vm
def test_breakpoints_work_on_both_sides_of_the_switch_to_long_mode(vm_lab):
    check_a_signature_is_followed(vm_lab, 64)


@pytest.mark.slow
def test_breakpoints_work_in_the_32_bit_signer(tmp_path):
    with new_lab(tmp_path / "lab", "[vm]\nvm1 firmware_word_bits=32 server_modes=smm\n") as lab:
        lab.run("up", "--no-run")
        check_a_signature_is_followed(lab, 32)


@contextmanager
def debugging(lab, *commands):
    """Yields the command and GDB's process id, once GDB has run these."""
    words = gdb_words(*commands, "python print('gdb is', os.getpid(), flush=True)")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    argv = lab.command("debug", "-e", "lease_seconds=4", *words)
    with subprocess.Popen(argv, text=True, start_new_session=True, **pipes) as command:
        try:
            yield command, int(read_until(command, "gdb is").split()[-1])
        finally:
            command.kill()


def read_until(command, text):
    return next(line for line in command.stdout if text in line)


def type_in(command, line):
    print(line, file=command.stdin, flush=True)


@pytest.mark.slow
@pytest.mark.vm
@pytest.mark.parametrize("guest", ["stopped", "running"])
@pytest.mark.parametrize("killed", ["gdb", "command", "group"])
def test_a_kill_leaves_no_stub_and_no_breakpoint(vm_lab, killed, guest):
    with debugging(vm_lab, "break enclave_key_sign", "sign") as (command, gdb):
        assert not is_running(vm_lab)
        if guest == "running":  # only then are the breakpoints in QEMU
            type_in(command, "continue")
            wait_until(lambda: is_running(vm_lab))
        os.kill({"gdb": gdb, "command": command.pid, "group": -command.pid}[killed], signal.SIGKILL)
        assert command.wait() == (137 if killed == "gdb" else -signal.SIGKILL)
        wait_until(lambda: not (vm_lab.host_state("vm1") / GDB_SOCKET).exists())
    assert_left_as_it_was(vm_lab)


@pytest.mark.slow
@pytest.mark.vm
def test_a_session_keeps_the_vm_to_itself_and_ctrl_c_goes_to_gdb(vm_lab):
    with debugging(vm_lab, "break enclave_key_sign", "sign") as (command, _):
        socket = (vm_lab.host_state("vm1") / GDB_SOCKET).stat()
        assert stat.S_ISSOCK(socket.st_mode)
        assert (socket.st_uid, socket.st_mode & 0o022) == (os.getuid(), 0)
        assert "is in use by `smmlab" in vm_lab.run("debug", status=2).stderr
        beat = vm_lab.state / "leases/vm1/vm.beat"
        before = beat.read_text()
        wait_until(lambda: beat.read_text() != before)
        assert beat.read_text().split()[2] == "held"
        assert not is_running(vm_lab)

        type_in(command, "continue")
        wait_until(lambda: is_running(vm_lab))
        os.killpg(command.pid, signal.SIGINT)
        read_until(command, "received signal SIGINT")
        command.stdin.close()
        assert command.wait() == 0
    assert_left_as_it_was(vm_lab)
