"""The QEMU plugin against loops of known length, in the QEMU of this machine."""

import subprocess
import time
from pathlib import Path

import pytest

from smmlab.core.errors import LabError
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import counter_plugin
from smmlab.hosts.vm.monitor import QMP_SOCKET
from smmlab.hosts.vm.placement import VmFolder
from smmlab.measure.counting.block_counts import END_OF_SMI, KERNEL, SMM, USER, BlockCounts

IN_USER_SPACE, IN_KERNEL, IN_SMM = 2002, 4006, 6002


class Guest:
    def __init__(self, vm_folder, process):
        self.vm_folder, self.process = vm_folder, process
        assert process.stdout.read(1) == b"!"

    def counts(self):
        while not (counts := BlockCounts.parse(counter_plugin.read_counts(self.vm_folder))).is_idle:
            time.sleep(0.01)
        return counts

    def loop(self, times):
        for _ in range(times):
            self.process.stdin.write(b"?")
            assert self.process.stdout.read(1) == b"!"

    def count(self, times):
        before = self.counts()
        self.loop(times)
        return self.counts().since(before)


@pytest.fixture
def guest(tmp_path):
    link = "-Wl,-Ttext=0xf0000,--oformat=binary,--entry=0,--build-id=none"
    source = Path(__file__).with_name("loops.S")
    subprocess.run(
        ["gcc", "-nostdlib", "-static", link, source, "-o", tmp_path / "rom"], check=True
    )
    with Session("here") as shell:
        vm_folder = VmFolder("here", shell, str(tmp_path), is_remote=False)
        argv = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio"]
        argv += ["-machine", "q35,smm=on", "-accel", "tcg", "-m", "128M", "-bios", "rom"]
        argv += ["-no-reboot", "-qmp", f"unix:{QMP_SOCKET},server=on,wait=off"]
        argv += counter_plugin.install_plugin(vm_folder)
        pipe = subprocess.PIPE
        with subprocess.Popen(argv, cwd=tmp_path, stdin=pipe, stdout=pipe, bufsize=0) as process:
            try:
                yield Guest(vm_folder, process)
            finally:
                process.kill()


def test_each_loop_is_counted_exactly_and_in_its_own_place(guest):
    counter_plugin.switch_counter(guest.vm_folder, counter_plugin.BETWEEN_MARKS)
    for times in (1, 7):
        counts = guest.count(times)
        assert counts.instructions(USER) == times * IN_USER_SPACE
        assert counts.instructions(KERNEL) == times * IN_KERNEL
        assert counts.instructions(SMM, END_OF_SMI) == times * IN_SMM
        assert counts.smis == times


def test_code_that_ran_before_the_counter_was_switched_on_is_counted(guest):
    guest.loop(3)
    counter_plugin.switch_counter(guest.vm_folder, counter_plugin.EVERYTHING)
    counts = guest.count(5)
    assert counts.instructions(USER) == 5 * IN_USER_SPACE
    assert counts.instructions(SMM, END_OF_SMI) == 5 * IN_SMM
    assert counts.instructions(KERNEL) > 5 * IN_KERNEL  # the timer's ticks too


def test_nothing_is_counted_while_it_is_off(guest):
    counter_plugin.switch_counter(guest.vm_folder, counter_plugin.EVERYTHING)
    guest.count(1)
    counter_plugin.switch_counter(guest.vm_folder, counter_plugin.OFF)
    before = counter_plugin.read_counts(guest.vm_folder)
    guest.loop(3)
    assert counter_plugin.read_counts(guest.vm_folder) == before
    with pytest.raises(LabError, match="switched off"):
        BlockCounts.parse(before)
