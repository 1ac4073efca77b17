"""Completing a deployment, once the role has installed its files."""

import json
from pathlib import Path

from smmlab.core.files import HostFile
from smmlab.core.modes import BIN_DIR, all_modes
from smmlab.hosts.deployed import RECORD, Deployment, read_deployment
from smmlab.hosts.facts import read_facts
from smmlab.hosts.flashed import has_lasting_key
from smmlab.hosts.host import Host
from smmlab.hosts.probe import boot_link
from smmlab.hosts.sync import differing, sync_files
from smmlab.provision.deploy.monitor import NO_KVM_FILE
from smmlab.provision.deploy.plan import program_files
from smmlab.provision.deploy.references import reference_file
from smmlab.provision.tpm_quotes.enrolment import enrol, needs_enrolment


def has_record(host: Host, deployment: Deployment) -> bool:
    return not differing(host.shell, [_record(deployment)])


def record_deployment(host: Host, deployment: Deployment) -> bool:
    """Also enrols a TPM that is new. Returns whether anything changed."""
    _remove_outdated(host, deployment)
    changed = bool(sync_files(host.shell, [_record(deployment)]))
    if changed and deployment.files:  # no module does, and a hung host's power may be cut
        host.shell.run(["sync", "--", *deployment.files]).check()
    if deployment.build and needs_enrolment(host, read_facts(host.shell)):
        enrol(host)
        changed = True
    return changed


def _remove_outdated(host: Host, deployment: Deployment) -> None:
    paths = [reference_file(mode) for mode in all_modes().values() if mode not in deployment.modes]
    if not has_lasting_key(host):
        paths += [boot_link(mode.unit) for mode in deployment.modes if mode.is_in_firmware]
    if NO_KVM_FILE not in deployment.files:
        paths.append(NO_KVM_FILE)
    if paths:
        host.shell.run(["rm", "--force", "--", *paths], brief=True).check()


def replace_programs(host: Host, build: Path) -> None:
    """With those of another build, in a deployment that is otherwise whole."""
    deployment = read_deployment(host)
    if not deployment.build:
        return
    programs = [file for file in program_files(build) if file.state == "file"]
    states = {path: s for path, s in deployment.files.items() if not path.startswith(BIN_DIR)}
    states |= {file.path: file.wanted_state() for file in programs}
    files = [HostFile(file.path, file.read_bytes(), int(file.mode, 8)) for file in programs]
    record = _record(deployment.model_copy(update={"build": build.name, "files": states}))
    sync_files(host.shell, [*files, record])


def _record(deployment: Deployment) -> HostFile:
    """The same bytes for the same deployment, in whatever order its files were installed."""
    return HostFile(RECORD, json.dumps(deployment.model_dump(), indent=2, sort_keys=True).encode())
