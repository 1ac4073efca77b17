"""Finding the damaged files under state/, and damaged firmware manifests."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal

from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, parse_text, read_stored
from smmlab.firmware.manifests import manifest_files, read_manifest
from smmlab.hosts.flashed import flashed_roms
from smmlab.hosts.keys import stored_host_key, stored_login_key
from smmlab.hosts.vm.integrity import damaged_files
from smmlab.hosts.vm.machine import CHIP, CHIP_SIZE, is_made, read_machine
from smmlab.hosts.vm.network import forwarded_ports
from smmlab.hosts.vm.placement import open_vm_folder, placement_record, read_placement
from smmlab.power.switch import read_hold
from smmlab.provision.deploy.authority import stored_certificate, stored_key
from smmlab.provision.deploy.key_history import read_key_history
from smmlab.provision.flash.record import read_record
from smmlab.provision.sleep_guard.record import stored_record
from smmlab.provision.tpm_quotes.enrolment import stored_pin
from smmlab.results.lab_id import known_id
from smmlab.workflows.doctor.finding import Finding

Reader = Callable[[], object]

_LINES = r"(.*\n)+"
_BY_ITSELF = "The lab does without it, and writes it again when it is next needed"
# Files that hold nothing that could be lost: what each must look like, and who writes it again.
_REPLACEABLE = {
    "hosts/*/*.pid": (r"\d+\n", _BY_ITSELF),
    "hosts/*/ssh_config": (r"(.*\n)+KexAlgorithms .*\n(.*\n)?", _BY_ITSELF),
    "hosts/*/known_hosts": (_LINES, _BY_ITSELF),
    "hosts/*/next-boot": (r"(?s).+", _BY_ITSELF),
    "hosts/*/kernel.sha256": (r"(.*\n){2}", "Delete it: it only serves to check the VM's kernel"),
    "hosts/*/image_ssh_config": (_LINES, "`smmlab image` writes it again. Only your ssh reads it"),
    "enclave-trials/*": (_LINES, "Delete it, and that ROM is tried again"),
    "leases/*/vm": (r".*\n.*\n", _BY_ITSELF),
    "leases/*/vm.beat": (r"(?s).+\n.*", _BY_ITSELF),
}


def findings(lab: Lab) -> list[Finding]:
    found = [*damaged_records(lab), *_damaged_vms(lab)]
    return found or [Finding("state", "ok", "no file is damaged")]


def damaged_records(lab: Lab) -> Iterator[Finding]:
    """It reads only small files, so that every command can afford it."""
    yield from _failures(_readers(lab), "fault")
    yield from _failures(_replaceable_readers(lab), "note")


def _failures(readers: Iterator[Reader], state: Literal["fault", "note"]) -> Iterator[Finding]:
    for read in readers:
        try:
            read()
        except DamagedFileError as error:
            yield _finding(error, state)


def _readers(lab: Lab) -> Iterator[Reader]:
    for of_lab in (known_id, stored_login_key, stored_certificate, stored_key, read_key_history):
        yield partial(of_lab, lab)
    of_host = (
        *(placement_record, read_machine, forwarded_ports),
        *(stored_host_key, stored_pin, read_hold, read_record, flashed_roms, stored_record),
    )
    for host in _host_names(lab):
        yield from (partial(read, lab, host) for read in of_host)
    yield from (partial(read_manifest, path) for path in manifest_files(lab))


def _replaceable_readers(lab: Lab) -> Iterator[Reader]:
    for names, (form, advice) in _REPLACEABLE.items():
        for path in sorted(lab.state.glob(names)):
            yield partial(read_stored, path, partial(_require_form, form), advice)


def _require_form(form: str, content: bytes) -> None:
    if not re.fullmatch(form, parse_text(content)):
        raise ValueError("not as the lab writes it")


def _damaged_vms(lab: Lab) -> Iterator[Finding]:
    """Those on the controller. One elsewhere is checked before it boots."""
    for host in _host_names(lab):
        with suppress(DamagedFileError):  # a record, which has its own finding
            if read_placement(lab, host).ssh is None and is_made(lab, host):
                yield from (_finding(error, "fault") for error in _damage_of_vm(lab, host))


def _damage_of_vm(lab: Lab, host: str) -> Iterator[DamagedFileError]:
    with open_vm_folder(lab, host) as vm_folder:
        yield from damaged_files(vm_folder, has_tpm=True)
    chip = lab.host_state(host) / CHIP
    # That stops no command, as flashing is what mends it.
    if chip.is_file() and chip.read_bytes() == bytes(CHIP_SIZE):
        yield DamagedFileError(chip, "it holds only zeros", f"Run `smmlab flash --limit {host}`")


def _host_names(lab: Lab) -> list[str]:
    return sorted(folder.name for folder in lab.state.glob("hosts/*/"))


def _finding(error: DamagedFileError, state: Literal["fault", "note"]) -> Finding:
    return Finding("state", state, error.fault, error.advice)
