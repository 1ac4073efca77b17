"""Completing a deployment, once the role has installed its files."""

from smmlab.core.files import HostFile
from smmlab.hosts.deployed import RECORD, Deployment
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.sync import differing, sync_files
from smmlab.provision.tpm_quotes.enrolment import enrol, needs_enrolment


def has_record(host: Host, deployment: Deployment) -> bool:
    return not differing(host.shell, [_record(deployment)])


def record_deployment(host: Host, deployment: Deployment) -> bool:
    """Also enrols a TPM that is new. Returns whether anything changed."""
    changed = bool(sync_files(host.shell, [_record(deployment)]))
    if changed and deployment.files:  # no module does, and a hung host's power may be cut
        host.shell.run(["sync", "--", *deployment.files]).check()
    if deployment.build and needs_enrolment(host, read_facts(host.shell)):
        enrol(host)
        changed = True
    return changed


def _record(deployment: Deployment) -> HostFile:
    return HostFile(RECORD, deployment.model_dump_json(indent=2).encode())
