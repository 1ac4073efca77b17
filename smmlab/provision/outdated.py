"""How a host differs from what `up` would make of it now. Nothing is built or changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from smmlab.core.errors import LabError, UsageError
from smmlab.firmware.guest_image import image_name
from smmlab.firmware.manifests import read_manifest
from smmlab.firmware.server import server_build_name
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts.deployed import Deployment, read_deployment, units_of
from smmlab.hosts.facts import Facts, read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.vm.machine import existing_machine
from smmlab.hosts.vm.placement import read_placement
from smmlab.hosts.vm.settings import VmSettings
from smmlab.provision.deploy.services import read_installed, stamp_file
from smmlab.provision.deploy.settings import NO_SERVERS, ServerSettings, modes_of_host
from smmlab.provision.flash.record import Journal

_NO_BUILD_ID = "none"


@dataclass(frozen=True)
class Wanted:
    """What the inventory and the templates give one host."""

    firmware: FirmwareSettings
    server: ServerSettings
    vm: VmSettings | None


def require_up_to_date(host: Host, wanted: Wanted) -> None:
    try:
        deployment, facts = read_deployment(host), read_facts(host.shell)
    except LabError:
        return  # it is lost or has no servers, which the next step records as its own failure
    if found := differences(host, facts, deployment, wanted):
        advice = _advice(host, facts, wanted.firmware)
        raise UsageError("\n".join([f"{host.name} is behind its sources:", *found, advice]))


def require_manifest_up_to_date(host: Host, firmware: FirmwareSettings) -> None:
    """For attestation, in which a host that runs other firmware must fail, and not be spared."""
    built = (read_manifest(firmware.manifest_file(host.lab)) or {}).get("build_id")
    build_ids = firmware.build_ids(host.lab)
    if built and built not in build_ids:
        raise UsageError(
            f"{host.name} is behind its sources: the lab's build of its firmware is {built}, and "
            f"the sources give {build_ids[0]}. {_run_up(host, flashes=True)}"
        )


def differences(host: Host, facts: Facts, deployment: Deployment, wanted: Wanted) -> list[str]:
    """A sentence for each way in which the host is behind its sources."""
    return [
        *(_vm_differences(host, wanted.vm) if wanted.vm else ()),
        *_firmware_differences(host, facts, wanted.firmware),
        *_server_differences(host, facts, deployment, wanted),
    ]


def note_flashed(
    host: Host, firmware: FirmwareSettings, build_id: str | None, *, own: bool
) -> None:
    """The user's own ROM has no sources here, unless it is the very build of the inventory."""
    is_other = own and build_id not in firmware.build_ids(host.lab)
    own_rom = (build_id or _NO_BUILD_ID) if is_other else None
    journal = Journal(host.lab, host.name, host.say)
    journal.end_variants()
    if journal.record.own_rom != own_rom:
        journal.update(own_rom=own_rom)


def _runs_own_rom(host: Host, facts: Facts) -> bool:
    return Journal(host.lab, host.name).record.own_rom == (facts.build_id or _NO_BUILD_ID)


def _firmware_differences(host: Host, facts: Facts, firmware: FirmwareSettings) -> Iterator[str]:
    firmware.check(host.name, host.check_board)
    if firmware.is_stock or _runs_own_rom(host, facts):
        return
    build_ids = firmware.build_ids(host.lab)
    if facts.build_id not in build_ids:
        yield f"Its firmware is {facts.firmware_version}, and the sources give {build_ids[0]}."


def _server_differences(
    host: Host, facts: Facts, deployment: Deployment, wanted: Wanted
) -> Iterator[str]:
    server = wanted.server
    # An own ROM may have taken the enclave away since. That is no change to the sources.
    had_enclave = any(mode.key_holder == "firmware" for mode in deployment.modes)
    has_enclave = not wanted.firmware.is_stock and (had_enclave or facts.build_id is not None)
    modes, _ = modes_of_host(host, facts, server.server_modes, has_enclave=has_enclave)
    if modes != deployment.modes:
        had, named = ", ".join(deployment.mode_names), ", ".join(mode.name for mode in modes)
        yield f"Its modes are {had or 'none'}, and the inventory gives {named or 'none'}."
    if not deployment.build or server.server_modes == NO_SERVERS:
        return
    word_bits = wanted.firmware.server_word_bits(has_enclave=has_enclave)
    if deployment.build != (build := server_build_name(facts.release, word_bits)):
        yield f"Its server is {deployment.build}, and the sources give {build}."
    if deployment.configuration != server.configuration:
        yield "Its units and configuration files are not those that the templates give."
    if deployment.workers != server.server_workers:
        yield _setting("server_workers", deployment.workers, server.server_workers)
    installed = read_installed(host, deployment)
    if installed.altered:
        yield installed.complaint
    elif _has_unit_of_other_version(host, deployment, installed.version):
        yield "Its servers have not been restarted since they were installed."


def _has_unit_of_other_version(host: Host, deployment: Deployment, version: str) -> bool:
    stamps = [stamp_file(unit) for mode in deployment.modes for unit in units_of(mode)]
    others = ["grep", "--files-without-match", "--no-messages", version, *stamps]
    return bool(stamps and host.shell.run(others).output)


def _vm_differences(host: Host, vm: VmSettings) -> Iterator[str]:
    machine = existing_machine(host.lab, host.name)
    made = {
        "vm_cpu": machine.cpu,
        "vm_cpus": machine.cpus,
        "vm_memory": machine.memory_mib,
        "vm_accel": "auto" if vm.vm_accel == "auto" else machine.accelerator,
        "vm_host": read_placement(host.lab, host.name).machine,
        "vm_tpm": machine.tpm,
    }
    for name, found in made.items():
        if found != getattr(vm, name):
            yield _setting(name, found, getattr(vm, name))
    if machine.image != image_name("vm"):
        yield "Its disk was made from another recipe."


def _setting(name: str, found: object, wanted: object) -> str:
    return f"Its {name} is {found}, and the inventory gives {wanted}."


def _advice(host: Host, facts: Facts, firmware: FirmwareSettings) -> str:
    replaces_own = not firmware.is_stock and _runs_own_rom(host, facts)
    flashes = replaces_own or any(_firmware_differences(host, facts, firmware))
    advice = _run_up(host, flashes=flashes)
    if replaces_own:
        return f"{advice}. That replaces your own ROM, so give it to `smmlab flash --rom` again"
    return advice


def _run_up(host: Host, *, flashes: bool) -> str:
    if flashes and host.flashing.needs_consent:
        return f"Run `smmlab up --no-run --yes --limit {host.name}`, which writes its chip"
    return f"Run `smmlab up --no-run --limit {host.name}`"
