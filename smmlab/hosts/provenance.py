"""Everything about a host that could explain a change in its numbers."""

from typing import Any

from smmlab.firmware.manifests import find_manifest
from smmlab.hosts import deployed
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.own_roles import read_applied

_PACKAGES = ("openssl", "nginx")


def machine_fields(host: Host, facts: Facts | None = None) -> dict[str, Any]:
    """As a scan, audit or attestation stores its kind."""
    kind = host.machine_kind(facts)
    return {"machine": kind, "emulated": kind != "hardware"}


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
    applied = {name: entry.model_dump() for name, entry in read_applied(host).items()}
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
        **({"own_roles": applied} if applied else {}),
        **host.machine_provenance(),
    }


def kernel_provenance(facts: Facts) -> dict[str, object]:
    """What kernel arguments can change."""
    names = ("kernel_arguments", "cpu_count", "microcode", "mitigations")
    return {name: getattr(facts, name) for name in names}
