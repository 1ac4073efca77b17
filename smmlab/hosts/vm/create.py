"""Bringing a VM's place, chip, disk and definition in line with the inventory."""

import hashlib
from collections.abc import Callable, Sequence

from smmlab.firmware.guest_image import image_name
from smmlab.hosts.host import Host
from smmlab.hosts.keys import stored_host_key, stored_login_key
from smmlab.hosts.vm import initrd, machine
from smmlab.hosts.vm.accelerator import choose_accelerator
from smmlab.hosts.vm.integrity import require_whole
from smmlab.hosts.vm.placement import Placement, VmFolder, open_vm_folder, read_placement
from smmlab.hosts.vm.qemu import board_command
from smmlab.hosts.vm.settings import VmSettings
from smmlab.hosts.vm.vm_host import move_vm


def make_vm(
    host: Host,
    vm: VmSettings,
    place: Placement,
    guest_ports: Sequence[int],
    shut_down: Callable[[], bool],
) -> tuple[bool, str]:
    """Returns whether anything changed, and a summary of the VM."""
    before = machine.read_machine(host.lab, host.name)
    wanted = _definition(vm, guest_ports, *machine.disk_contents(host.lab, host.name))
    if vm.integrity_monitor != "off":
        wanted.enroller = hashlib.sha256(initrd.enroller()).hexdigest()
    kept = before.accelerator if before else None
    stays = read_placement(host.lab, host.name).machine == place.machine
    proven = stays and before is not None and board_command(before) == board_command(wanted)
    # A VM leaves its old machine only once the new one is known to be fit.
    with place.session(host.name) as shell:
        folder = VmFolder(place.machine, shell, place.folder(host.lab, host.name), bool(place.ssh))
        wanted.accelerator = choose_accelerator(
            vm.vm_accel, kept, folder, wanted, host.say, proven=proven
        )
    move_vm(host, place, shut_down)
    with open_vm_folder(host.lab, host.name) as folder:
        require_whole(folder, has_tpm=wanted.tpm)
    changed = not machine.is_current(host.lab, host.name, wanted)
    if changed:
        shut_down()
        machine.assemble(host.lab, host.name, wanted, host.say)
    how = "KVM" if wanted.accelerator == "kvm" else "software emulation"
    where = f" on {vm.vm_host}" if place.ssh else ""
    summary = f"{vm.vm_cpus} x {vm.vm_cpu}, {vm.vm_memory} MiB, under {how}{where}"
    return changed, summary


def pending_change(host: Host, vm: VmSettings, guest_ports: Sequence[int]) -> str | None:
    """What `make_vm` would do. Nothing is made, not even a key."""
    lab, name = host.lab, host.name
    before = machine.read_machine(lab, name)
    if before is None:
        return f"make it: {vm.vm_cpus} x {vm.vm_cpu}, {vm.vm_memory} MiB, on {vm.vm_host}"
    if read_placement(lab, name).machine != vm.vm_host:
        return f"shut it down, and move it to {vm.vm_host}"
    keys = [stored_login_key(lab) or "", stored_host_key(lab, name) or ""]
    wanted = _definition(vm, guest_ports, image_name("vm"), keys)
    wanted.accelerator = before.accelerator if vm.vm_accel == "auto" else vm.vm_accel
    if vm.integrity_monitor != "off":  # nothing is built here
        wanted.enroller = before.enroller or "new"
    if differing := [field for field, value in wanted if getattr(before, field) != value]:
        return f"shut it down, and change its {', '.join(differing)}"
    return None if machine.is_current(lab, name, wanted) else "make its missing files again"


def _definition(
    vm: VmSettings, guest_ports: Sequence[int], image: str, keys: list[str]
) -> machine.Machine:
    return machine.Machine(
        cpu=vm.vm_cpu,
        cpus=vm.vm_cpus,
        memory_mib=vm.vm_memory,
        accelerator="kvm",  # if it is chosen
        guest_ports=list(guest_ports),
        image=image,
        keys=keys,
        tpm=vm.vm_tpm,
    )
