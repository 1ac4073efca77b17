"""Faults that need real servers, or a real boot. The cheaper ones are in faults/."""

import shutil
import signal

import pytest

from smmlab.hosts.vm import qemu
from smmlab.results.store import read_runs
from tests.end_to_end.faults.room import Room, kill, until

pytestmark = [pytest.mark.vm, pytest.mark.slow]

EXPERIMENT = """\
tool: h2load
factors: {mode: [nginx, process, smm], size: 1KiB, tls: 1.3}
fixed: {concurrency: 2, cores: 1}
baseline: nginx
repetitions: 3
settings: {sample_seconds: 1}
"""


@pytest.fixture
def room(vm_lab, tmp_path):
    room = Room(tmp_path / "marks")
    room.lab = vm_lab
    (vm_lab.experiments / "faulty.yml").write_text(EXPERIMENT)
    earlier = {folder.path for folder, _ in read_runs(vm_lab)}
    room.runs = lambda: [each for each in read_runs(vm_lab) if each[0].path not in earlier]
    yield room
    for folder, _ in room.runs():
        shutil.rmtree(folder.path)
    (vm_lab.experiments / "faulty.yml").unlink()


def samples(room):
    return [sample for folder, _ in room.runs() for sample in folder.read_samples()]


def start_until_load(room, stored):
    command = room.start("run", "faulty")
    until(lambda: len(samples(room)) >= stored or command.poll() is not None, 400)
    until(lambda: any(line.startswith("h2load") for line in room.processes().values()))
    return command


def others_than_qemu(room):
    return [line for line in room.processes().values() if "qemu-system" not in line]


def test_a_killed_command_leaves_no_h2load_and_resume_boots_a_dead_vm(room):
    command = start_until_load(room, 2)
    kill(command.pid)
    command.wait()
    until(lambda: not others_than_qemu(room), 60)
    assert room.lab.ssh("test -d /run/smmlab-tuning", check=False).returncode == 0
    kill(qemu.running_pid(room.lab, "vm1"))
    assert "booting" in room.resume()
    room.assert_whole("vm1")
    assert room.lab.ssh("test -d /run/smmlab-tuning", check=False).returncode == 1


def test_a_vm_that_hangs_is_power_cycled_and_goes_on(room):
    command = start_until_load(room, 2)
    kill(qemu.running_pid(room.lab, "vm1"), number=signal.SIGSTOP)
    assert command.wait() == 0, command.said()
    assert "after one power cycle" in command.said()
    room.assert_whole("vm1")


def test_a_crash_fails_one_sample_and_keeps_the_journal(room):
    command = start_until_load(room, 3)
    room.lab.ssh("systemctl kill --kill-whom=main --signal=SEGV smmlab@process")
    assert command.wait() == 1
    assert "smmlab@process.service crashed" in command.said()
    (failed,) = [sample for sample in samples(room) if sample.status != "valid"]
    assert (failed.factors["mode"], len(samples(room))) == ("process", 9)
    ((folder, _),) = room.runs()
    assert "status=11/SEGV" in (folder.path / failed.raw).read_text()
    assert room.lab.fetch(room.lab.urls()["process"])
