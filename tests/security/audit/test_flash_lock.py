"""The flash lock as the audit reads it: on a made-up laptop, and in QEMU with no guest."""

import subprocess
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from smmlab.core.places import Lab
from smmlab.hosts.kinds import Vm
from smmlab.hosts.vm.qemu import CHIP, QMP_SOCKET, board_command
from smmlab.results.audits import Audit
from smmlab.results.inspections import store_inspection
from smmlab.results.store import new_run_folder
from smmlab.security.audit import flash_lock
from smmlab.security.audit.hypervisor import Hypervisor
from smmlab.security.audit.platform_locks import read_locks
from tests.security.audit.laptop import FLASH_LOCK, T60, X200, Laptop
from tests.security.audit.test_report_section import words

NAME = "Flash is write-protected"


def reading(laptop, **changes):
    locks, problems = read_locks(replace(laptop.audited(), **changes))
    (lock,) = [each for each in locks if each.name == NAME]
    return lock, [problem for problem in problems if problem.startswith(NAME)]


def changed(bridge, registers):
    return Laptop(bridge, words=FLASH_LOCK | registers)


@pytest.mark.parametrize(
    ("laptop", "said"),
    [
        (Laptop(X200), "0x0-0x1ffffff is"),
        (Laptop(T60), "0x0-0xffffff is"),
        (changed(X200, {0x3874: 0x8FFF0800, 0x3884: 0x87FF0000}), "0x800000-0xffffff, 0x0-"),
    ],
)
def test_a_whole_lock_holds(laptop, said):
    lock, problems = reading(laptop)
    assert (lock.holds, problems) == (True, [])
    assert said in lock.detail


@pytest.mark.parametrize(
    ("laptop", "holds", "said"),
    [
        (Laptop(X200, words={}), False, "root can replace the firmware, as no range"),
        (changed(X200, {0x3804: 0}), False, "root can replace the firmware, as the SPI controller"),
        (changed(X200, {0x3874: 0x9FFF0001}), False, "leave some addresses open"),
        (changed(T60, {0x3080: 0x801FF000}), False, "leave some addresses open"),
        (changed(T60, {0x3074: 0xB32D5006}), False, "a write that no range checks"),
        (changed(X200, {0x3894: 0x40020404}), False, "a write that no range checks"),
        (changed(X200, {0x3410: 0xC60}), False, "BIOS interface is not locked down"),
        (Laptop(X200, power_control=0), False, "SMI_LOCK is not set"),
        (Laptop(T60, words={}, bios_control=2), None, "up to the SMI handler"),
    ],
)
def test_the_labs_firmware_must_have_every_part_of_it(laptop, holds, said):
    lock, (problem,) = reading(laptop)
    assert lock.holds is holds
    assert said in problem


def test_a_host_that_is_flashed_from_inside_passes_and_its_report_warns(tmp_path):
    lock, problems = reading(Laptop(X200, words={}), flashed_from_inside=True)
    assert (lock.holds, problems) == (False, [])

    lab, now = Lab(tmp_path), datetime.now(UTC)
    about = {"time": now, "lab": "lab", "smmlab": "0", "host": "x200a", "emulated": False}
    audit = Audit(**about, firmware=None, vantages={}, findings=[], locks=[lock], problems=[])
    store_inspection(lab, new_run_folder(lab, "audit", now).path.name, audit)
    said = "root can replace the firmware, as this host is flashed from inside"
    assert f"A lock fails on x200a. {NAME}? No: {said}" in words(lab)


@contextmanager
def board(folder, read_only):
    """The VMs' own board, whose bus is driven by QEMU's test protocol in place of a CPU."""
    (folder / CHIP).write_bytes(b"\xff" * (8 << 20))
    (folder / "vmlinuz").write_bytes(bytes(4096))
    machine = SimpleNamespace(accelerator="tcg", cpu="core2duo", cpus=1, memory_mib=64)
    argv = board_command(machine)
    if not read_only:
        argv = [word.replace("readonly=on", "readonly=off") for word in argv]
    argv += ["-S", "-qtest", "stdio", "-qmp", f"unix:{QMP_SOCKET},server=on,wait=off"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, cwd=folder, **pipes) as qemu:

        def bus(command):
            print(command, file=qemu.stdin, flush=True)
            return qemu.stdout.readline().split()[-1]

        try:
            yield bus
        finally:
            qemu.kill()


@pytest.mark.parametrize("read_only", [True, False])
def test_a_vms_chip_takes_no_write_and_the_audit_asks_qemu(tmp_path, monkeypatch, read_only):
    def run(argv):
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False)

    hypervisor = Hypervisor(SimpleNamespace(run=run), 0, 0)
    monkeypatch.setattr(flash_lock, "open_hypervisor", lambda _: nullcontext(hypervisor))
    with board(tmp_path, read_only) as bus:
        program_a_byte, read_array = 0x40, 0xFF
        for value in (program_a_byte, 0x5A, read_array):
            bus(f"writeb 0xff800000 {value}")
        seen = int(bus("readb 0xff800000"), 16)
        holds, _ = flash_lock.read_flash_lock(SimpleNamespace(host=Vm))

    assert seen == (tmp_path / CHIP).read_bytes()[0] == (0xFF if read_only else 0x5A)
    assert holds is read_only
