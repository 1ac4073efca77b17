"""Everything about a host that could explain a change in its numbers."""

import re
from contextlib import suppress
from typing import Any

from smmlab.core.stored import DamagedFileError
from smmlab.firmware.manifests import find_manifest
from smmlab.hosts import deployed
from smmlab.hosts.facts import Facts, read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.vm import qemu, tpm
from smmlab.hosts.vm.backlog import read_backlog
from smmlab.hosts.vm.machine import existing_machine, read_machine
from smmlab.hosts.vm.placement import machine_of, open_vm_folder
from smmlab.results.machine_kind import MachineKind, kind_of_vm

_PACKAGES = ("openssl", "nginx")


def is_emulated(host: Host, facts: Facts) -> bool:
    """Whatever group the inventory puts it in."""
    if host.is_vm or "hypervisor" in facts.cpu_flags:
        return True
    # A hypervisor can hide its flag.
    names = [f"/sys/class/dmi/id/{name}" for name in ("sys_vendor", "product_name")]
    return host.shell.run(["grep", "--quiet", "--no-messages", "QEMU", *names]).status == 0


def machine_kind(host: Host, facts: Facts | None = None) -> MachineKind:
    """Without facts, an ordinary host is taken for hardware."""
    if host.is_vm:
        with suppress(DamagedFileError):  # whatever needs the definition says so
            if machine := read_machine(host.lab, host.name):
                return kind_of_vm(machine.accelerator)
        return "emulated"
    return kind_of_vm(f"vm/{facts.cpu}") if facts and is_emulated(host, facts) else "hardware"


def machine_fields(host: Host, facts: Facts | None = None) -> dict[str, Any]:
    """As a scan, audit or attestation stores its kind."""
    kind = machine_kind(host, facts)
    return {"machine": kind, "emulated": kind != "hardware"}


def platform_name(host: Host, board: str, facts: Facts, *, emulated: bool) -> str:
    """A kind of machine. A VM is never named after a laptop."""
    if host.is_vm:
        machine = existing_machine(host.lab, host.name)
        return f"q35/{machine.cpu}/{machine.accelerator}"
    cpu = re.sub(r"\((R|TM)\)|\bCPU\b|@.*", "", facts.cpu)
    return f"{'vm' if emulated else board}/{' '.join(cpu.split())}"


def running_build(host: Host, facts: Facts, deployment: deployed.Deployment) -> dict[str, str]:
    """The part of the provenance that an audit or a scan records too."""
    query = host.shell.run(["dpkg-query", "--show", *_PACKAGES])
    build = {"firmware": facts.firmware_version}
    if deployment.build:
        query.check()
        build["server_build"] = deployment.build
    if deployment.configuration:
        build["server_configuration"] = deployment.configuration
    return build | dict(line.split("\t") for line in query.stdout.splitlines())


def provenance(host: Host, facts: Facts, deployment: deployed.Deployment) -> dict[str, object]:
    servers = {}
    if deployment.build:
        servers = {
            "server_workers": deployment.workers,
            "nginx_configuration": host.shell.run(["cat", deployed.NGINX_CONFIG]).check().stdout,
        }
    return {
        **running_build(host, facts, deployment),
        "firmware_vendor": facts.firmware_vendor,
        "firmware_manifest": find_manifest(host.lab, facts.build_id),
        "kernel": facts.kernel,
        **kernel_provenance(facts),
        "release": facts.release,
        "cpu": facts.cpu,
        "tpm": "2.0" if facts.has_tpm else None,
        **servers,
        **(_emulator(host) if host.is_vm else {"accelerator": None}),
    }


def kernel_provenance(facts: Facts) -> dict[str, object]:
    """What kernel arguments can change."""
    names = ("kernel_arguments", "cpu_count", "microcode", "mitigations")
    return {name: getattr(facts, name) for name in names}


def _emulator(host: Host) -> dict[str, object]:
    machine = existing_machine(host.lab, host.name)
    with open_vm_folder(host.lab, host.name) as vm_folder:
        under = read_facts(vm_folder.shell)
        qemu_version = qemu.version(vm_folder)
        swtpm = {"swtpm": tpm.version(vm_folder)} if machine.tpm else {}
    return {
        "accelerator": machine.accelerator,
        "memory_mib": machine.memory_mib,
        "qemu": qemu_version,
        "listen_backlog": read_backlog(host.lab, host.name),
        **swtpm,
        "vm_host": machine_of(host.lab, host.name),
        "vm_host_cpu": under.cpu,
        "vm_host_cpu_count": under.cpu_count,
        "vm_host_kernel": under.kernel,
    }
