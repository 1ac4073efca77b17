"""The audit of a variant, while a run has it on a host."""

from smmlab.hosts.deployed import read_deployment
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.provenance import running_build
from smmlab.results.audits import Audit, VariantAudit
from smmlab.results.inspections import read_inspections, store_inspection
from smmlab.security.audit.audit_host import audit_host


def audit_variant(host: Host, run: str, variant: str, *, flashed_from_inside: bool) -> list[str]:
    """Stores it with the run, and returns its problems. The caller holds the machine's lock."""
    audit = _clean_audit_of_this_build(host) or audit_host(
        host, flashed_from_inside=flashed_from_inside, lenient=True, is_locked=True
    )
    own = VariantAudit.model_validate({**dict(audit), "run": run, "variant": variant})
    store_inspection(host.lab, run, own)
    return own.problems


def _clean_audit_of_this_build(host: Host) -> Audit | None:
    """The baseline stays the same all day. Only the latest audit of a build speaks for it."""
    build = running_build(host, read_facts(host.shell), read_deployment(host))
    stored = [*read_inspections(host.lab, Audit), *read_inspections(host.lab, VariantAudit)]
    alike = [each for _, each in stored if each.host == host.name and each.build == build]
    latest = max((e for e in alike if not e.imported), key=lambda each: each.time, default=None)
    return latest if latest and not latest.problems else None
