"""A VM's definition, which the controller keeps, and the files that make it up."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json
from smmlab.firmware.guest_image import build_image, image_name
from smmlab.hosts.disk import personalised_copy
from smmlab.hosts.keys import host_key, login_key
from smmlab.hosts.vm import initrd
from smmlab.hosts.vm.placement import DISK, VmFolder, open_vm_folder
from smmlab.hosts.vm.tpm import TPM_STATE
from smmlab.hosts.vm.transfer import move_into

CHIP = "chip.bin"
KERNEL_FILES = ("vmlinuz", initrd.USUAL)
DISK_FILES = (DISK, *KERNEL_FILES)
KERNEL_DIGESTS = "kernel.sha256"
NEW_DISK_ADVICE = (
    "Put it back, or delete it and run `smmlab up`. The VM then keeps its chip and TPM, and gets "
    "a new disk, so new software keys"
)
_DEFINITION = "vm.json"
CHIP_SIZE = 8 << 20
_SYNC_SECONDS = 600
# What a VM leaves the factory with: the SeaBIOS that QEMU itself would run.
_STOCK_FIRMWARE = Path("/usr/share/seabios/bios-256k.bin")

Accelerator = Literal["kvm", "tcg"]


class Machine(BaseModel):
    cpu: str
    cpus: int
    memory_mib: int
    accelerator: Accelerator
    guest_ports: list[int]
    image: str  # empty while its disk is being made
    keys: list[str]
    tpm: bool = False
    enroller: str = ""  # the SHA-256 of the initrd's first process, if it enrols the kernel


def read_machine(lab: Lab, host: str) -> Machine | None:
    return read_json(lab.host_state(host) / _DEFINITION, Machine, NEW_DISK_ADVICE)


def is_made(lab: Lab, host: str) -> bool:
    return (lab.host_state(host) / _DEFINITION).exists()


def existing_machine(lab: Lab, host: str) -> Machine:
    machine = read_machine(lab, host)
    if machine is None or not machine.image:
        raise LabError(f"the VM {host} has not been made yet. Run `smmlab up`")
    return machine


def disk_contents(lab: Lab, host: str) -> tuple[str, list[str]]:
    """The image that the disk must come from, and the public keys that it must know."""
    return image_name("vm"), [login_key(lab).public, host_key(lab, host).public]


def is_current(lab: Lab, host: str, wanted: Machine) -> bool:
    with open_vm_folder(lab, host) as folder:
        own = [initrd.ENROLLING] if wanted.enroller else []
        return read_machine(lab, host) == wanted and folder.has(CHIP, *DISK_FILES, *own)


def assemble(lab: Lab, host: str, wanted: Machine, say: Callable[[str], None]) -> None:
    """The VM must be off. A chip is never replaced, and a disk only when its contents are stale."""
    state, before = lab.host_state(host), read_machine(lab, host)
    with open_vm_folder(lab, host) as folder:
        # The disk holds the guest's private keys.
        folder.shell.run(["mkdir", "-p", "-m", "0700", folder.path]).check()
        if not folder.has(CHIP):
            # One that is here is on its way from another machine.
            if not (state / CHIP).exists():
                if before:
                    say("its chip is gone, so it gets a new one, with stock firmware")
                stock = _STOCK_FIRMWARE.read_bytes().rjust(CHIP_SIZE, b"\xff")
                write_atomically(state / CHIP, stock)
            move_into(state / CHIP, folder, CHIP)
        if (state / TPM_STATE).exists() and not folder.has(TPM_STATE):
            move_into(state / TPM_STATE, folder, TPM_STATE)
        same = before and (before.image, before.keys) == (wanted.image, wanted.keys)
        if not (same and folder.has(*DISK_FILES)):
            # Not deleted, as the choice of accelerator must outlast an interruption.
            unmade = wanted.model_copy(update={"image": ""})
            write_atomically(state / _DEFINITION, unmade.model_dump_json(indent=2))
            if folder.is_remote:
                say(f"sending its disk to {folder.machine}")
            _new_disk(lab, host, folder)
        if wanted.enroller:
            initrd.write_enrolling_initrd(folder)
    write_atomically(state / _DEFINITION, wanted.model_dump_json(indent=2))


def _new_disk(lab: Lab, host: str, folder: VmFolder) -> None:
    image, outgoing = build_image("vm").path, lab.host_state(host) / "outgoing"
    try:
        personalised_copy(image / "root.ext4", outgoing, lab, host)
        move_into(outgoing, folder, DISK)
        for name in KERNEL_FILES:
            shutil.copyfile(image / name, outgoing)
            move_into(outgoing, folder, name)
        record = f'sha256sum "$@" >{KERNEL_DIGESTS} && sync {KERNEL_DIGESTS} {DISK} "$@"'
        folder.run(["sh", "-c", record, "sh", *KERNEL_FILES], timeout=_SYNC_SECONDS).check()
    finally:
        outgoing.unlink(missing_ok=True)
