"""No enclave reaches a laptop before it has passed its self-test in SMM in a VM."""

import subprocess
import tempfile
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.process import find_program
from smmlab.firmware.build_rom import is_from_this_source
from smmlab.firmware.coreboot import build_vm_rom
from smmlab.firmware.rom.image import Image
from smmlab.hosts.host import Host

_DEADLINE_SECONDS = 120
# What a board's configuration can change in the handler's common code. The glue sets the stack.
_HANDLER_OPTIONS = ("DEBUG_SMI", "FATAL_ASSERTS")


def require_self_test(host: Host, board: Board, rom: Image) -> None:
    passed = pass_record(host.lab, rom)
    if passed.exists():
        return
    if not is_from_this_source(host.lab, board, rom):
        raise LabError(
            f"the ROM (build {rom.build_id}) has never passed a trial in a VM of this lab, and "
            "cannot have one, as it was not built from this smmlab's source. Build the ROM again"
        )
    host.say("trying the enclave in a VM first")
    write_atomically(passed, boot_verdict(_build_for_vm(rom)) + "\n")


def pass_record(lab: Lab, rom: Image) -> Path:
    """The file that records a pass, which holds for exactly this ROM."""
    return lab.state / "enclave-trials" / rom.sha256


def _build_for_vm(rom: Image) -> Image:
    """The ROM's enclave, glue, word size, flavour and handler options, on the emulated board."""
    settings = [f"CONFIG_{name}=y" for name in _HANDLER_OPTIONS if rom.config.get(name) == "y"]
    entry = build_vm_rom(rom.flavour or "", rom.word_bits or 32, settings)
    return Image((entry.path / "coreboot.rom").read_bytes())


def boot_verdict(rom: Image) -> str:
    """Boot with no disk, as far as the firmware's line about its enclave."""
    qemu = [find_program("qemu-system-x86_64"), "-nodefaults", "-no-user-config", "-no-reboot"]
    qemu += ["-machine", "q35,smm=on", "-cpu", "core2duo", "-smp", "2", "-m", "256M"]
    qemu += ["-drive", "if=pflash,format=raw,readonly=on,file=rom", "-display", "none"]
    argv = ["timeout", "--foreground", str(_DEADLINE_SECONDS), *qemu, "-serial", "stdio"]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "rom").write_bytes(rom.data)
        with subprocess.Popen(
            argv,
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as machine:
            lines = (line.strip() for line in machine.stdout or () if "smmlab: enclave" in line)
            verdict = next(lines, "the firmware never started its enclave")
            machine.terminate()
    if "enclave ready" not in verdict:
        raise LabError(f"the enclave failed its trial in a VM, so no laptop gets it: {verdict}")
    return verdict
