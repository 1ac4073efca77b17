"""Booting the lab's firmware and the guest's kernel with no disk, to try an accelerator."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from smmlab.firmware.coreboot import build_vm_rom
from smmlab.firmware.guest_image import build_image
from smmlab.hosts.vm.machine import CHIP, Machine
from smmlab.hosts.vm.placement import VmFolder
from smmlab.hosts.vm.qemu import board_command
from smmlab.hosts.vm.transfer import move_into

_SECONDS = {"kvm": 60, "tcg": 300}
# Each line that the console must show, and what it means if that is the first one missing.
_MILESTONES = {
    "smmlab: enclave ready": "the enclave did not start in SMM",
    "Unable to mount root fs": "Linux did not start",
}


def trial_failure(vm_folder: VmFolder, machine: Machine) -> str | None:
    """None if it boots. It runs on the folder's machine, and touches none of a VM's files."""
    folder = (
        vm_folder.shell.run(["mktemp", "-d", "-t", "smmlab-trial-XXXXXX"]).check().stdout.strip()
    )
    trial = replace(vm_folder, path=folder)
    argv = [*board_command(machine), "-no-reboot", "-serial", "stdio"]
    argv += ["-append", "console=ttyS0 quiet panic=-1 cryptomgr.notests no_timer_check"]
    try:
        with tempfile.TemporaryDirectory(prefix="smmlab-") as scratch:
            for name, source in trial_files().items():
                move_into(shutil.copyfile(source, Path(scratch, name)), trial, name)
        ran = trial.run(argv, timeout=_SECONDS[machine.accelerator])
    finally:
        vm_folder.shell.run(["rm", "-rf", "--", folder])
    missed = [meaning for line, meaning in _MILESTONES.items() if line not in ran.stdout]
    if not missed:
        return None
    complaints = [line for line in ran.stderr.splitlines() if line and "warning:" not in line]
    if complaints and "terminating on signal" not in complaints[0]:
        return f"{missed[0]} ({complaints[0][:300]})"
    return missed[0]


def trial_files() -> dict[str, Path]:
    firmware = build_vm_rom().path
    return {CHIP: firmware / "coreboot.rom", "vmlinuz": build_image("vm").path / "vmlinuz"}
