"""Whether this machine can build firmware and run VMs."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from smmlab.ansible.read_inventory import InventoryHost
from smmlab.core.errors import LabError
from smmlab.core.host_kinds import kind_of
from smmlab.core.modes import all_modes
from smmlab.core.packages import (
    CONTROLLER_JOBS,
    SUPPORTED_SYSTEMS,
    absent_programs,
    controller_system,
    missing_on_controller,
    package_list,
)
from smmlab.core.places import CONTROLLER, Lab, cache_dir
from smmlab.core.process import search_path
from smmlab.core.stored_files import DamagedFileError
from smmlab.firmware.apt import debian_mirror
from smmlab.firmware.cache import entries_folder
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.accelerator import why_not_kvm
from smmlab.hosts.vm.machine import read_machine
from smmlab.hosts.vm.network import forwarded_ports, free_ports
from smmlab.workflows.doctor.finding import Finding

_GIB = 1 << 30
_PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


def findings(lab: Lab, hosts: Sequence[InventoryHost]) -> Iterator[Finding]:
    here = [
        host
        for host in hosts
        if kind_of(host.groups).is_vm and host.values.get("vm_host", CONTROLLER) == CONTROLLER
    ]
    system = _system()
    yield system
    yield from _tools(is_debian=system.state == "ok")
    yield from _namespaces()
    yield from _disk(lab, len(here))
    if here and platform.system() == "Linux":
        with Session(CONTROLLER) as shell:
            yield from _ports(lab, here, free_ports(shell))
            yield _kvm(lab, here, why_not_kvm(shell) if shutil.which("perl") else "Perl is missing")
        yield from _tracing()


def _system() -> Finding:
    name, is_supported = controller_system()
    if is_supported:
        return Finding("system", "ok", name)
    return Finding("system", "fault", name, f"use {SUPPORTED_SYSTEMS}; a VM of that will do")


def _tools(*, is_debian: bool) -> Iterator[Finding]:
    wanted = package_list(*CONTROLLER_JOBS)
    missing = missing_on_controller(wanted) if shutil.which("dpkg-query") else []
    install = f"apt-get install --no-install-recommends {' '.join(missing)}"
    if is_debian and missing and (os.geteuid() == 0 or shutil.which("sudo")):
        yield Finding("tools", "note", f"missing: {' '.join(missing)}", "`smmlab up` installs them")
    elif is_debian and missing:
        yield Finding("tools", "fault", "some are missing, and so is sudo", f"as root: {install}")
    elif absent := absent_programs():
        fix = f"install what Debian calls {' '.join(sorted({*absent.values()}))}"
        yield Finding("tools", "fault", f"missing: {' '.join(absent)}", fix)
    else:
        yield Finding("tools", "ok", "all are installed")
    if shutil.which("apt-get"):
        try:
            debian_mirror()
            yield Finding("mirror", "ok", "a Debian mirror is configured")
        except LabError as error:
            yield Finding("mirror", "fault", "none is known", str(error))


def _namespaces() -> Iterator[Finding]:
    if not shutil.which("unshare"):
        return
    argv = ["unshare", "--user", "--map-root-user", "true"]
    if os.geteuid() != 0 and shutil.which("newuidmap", path=search_path()):
        argv.insert(1, "--map-auto")
    tried = subprocess.run(argv, capture_output=True, text=True)
    if tried.returncode == 0:
        yield Finding("namespaces", "ok", "builds can run in their sandbox")
    elif "sub" in tried.stderr:
        fix = 'sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 "$USER"'
        yield Finding("namespaces", "fault", tried.stderr.strip(), fix)
    else:
        fix = "allow user namespaces: see user.max_user_namespaces, or your container's options"
        yield Finding("namespaces", "fault", tried.stderr.strip(), fix)


def _disk(lab: Lab, vms: int) -> Iterator[Finding]:
    """Places on one file system share its room."""
    cold = not any(entries_folder("roots").glob("[!.]*/"))
    needs = {cache_dir(): 3 if cold else 1, Path("/var/tmp"): 1, lab.root: max(1, vms)}
    by_device: dict[int, list[tuple[Path, Path, int]]] = {}
    for place, need in needs.items():
        existing = next(each for each in (place, *place.parents) if os.access(each, os.F_OK))
        by_device.setdefault(existing.stat().st_dev, []).append((place, existing, need))
        if not os.access(existing, os.W_OK):
            fix = "make it yours, or choose another with -C or XDG_CACHE_HOME"
            yield Finding("disk", "fault", f"{existing} cannot be written", fix)
    for places in by_device.values():
        free, need = shutil.disk_usage(places[0][1]).free / _GIB, sum(n for _, _, n in places)
        detail = f"{free:,.1f} GiB free for {', '.join(str(place) for place, _, _ in places)}"
        if free >= need:
            yield Finding("disk", "ok", detail)
        else:
            fix = f"make room for {need} GiB. The cache is safe to delete; XDG_CACHE_HOME moves it"
            yield Finding("disk", "fault", detail, fix)


def _ports(lab: Lab, vms: Sequence[InventoryHost], free: Sequence[int]) -> Iterator[Finding]:
    stopped = {}
    for vm in vms:
        with suppress(DamagedFileError):  # it has a finding of its own
            if not qemu.running_pid(lab, vm.name):
                stopped[vm.name] = forwarded_ports(lab, vm.name)
    need, detail = len(stopped) * (len(all_modes()) + 2), f"{len(free):,} free on loopback"
    if len(free) < need:
        yield Finding("ports", "fault", detail, f"free {need} from 20000 to 32767: see `ss -tanp`")
        return
    yield Finding("ports", "ok", detail)
    for name, ports in stopped.items():
        if taken := sorted(set(ports.values()) - set(free)):
            detail = f"{name} had {', '.join(map(str, taken))}, which something else now has"
            yield Finding("ports", "note", detail, "it gets others; `smmlab status` shows them")


def _kvm(lab: Lab, vms: Sequence[InventoryHost], obstacle: str | None) -> Finding:
    if obstacle is None:
        return Finding("kvm", "ok", "it supports SMM; `up` tries it before a VM first uses it")
    fix = "use a kernel with CONFIG_KVM_SMM, and join the group kvm"
    if needing := [vm.name for vm in vms if _needs_kvm(lab, vm)]:
        return Finding("kvm", "fault", obstacle, f"{fix}; or give {needing[0]} vm_accel=tcg")
    return Finding("kvm", "note", f"{obstacle}, so VMs are emulated", f"for speed, {fix}")


def _needs_kvm(lab: Lab, vm: InventoryHost) -> bool:
    wanted = vm.values.get("vm_accel", "auto")
    with suppress(DamagedFileError):
        if wanted == "auto" and (machine := read_machine(lab, vm.name)):
            return machine.accelerator == "kvm"
    return wanted == "kvm"


def _tracing() -> Iterator[Finding]:
    if os.geteuid() != 0 and _PTRACE_SCOPE.exists() and _PTRACE_SCOPE.read_text().strip() != "0":
        detail = "QEMU cannot be traced, so the audit misses `dram`"
        yield Finding("tracing", "note", detail, "sudo sysctl kernel.yama.ptrace_scope=0")
