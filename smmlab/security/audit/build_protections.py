"""What the running build lacks, by its manifest. Some of that cannot be read from a host."""

from smmlab.firmware.manifests import find_manifest
from smmlab.security.audit.audited_host import AuditedHost

_LACKS = {
    "fixed-smram": "it lacks fixed-smram, so it acts on what root leaves in CMOS or RAM",
    "lock-check": "it lacks lock-check, so it makes a key even if SMRAM is open",
    "apic-check": "it lacks apic-check, so root can move the APIC over SMRAM",
    "empty-idt": "it lacks empty-idt, so a fault in SMM may run root's code",
    "smrr": "it lacks smrr, so root can poison the first CPU's cache",
    "cached-tseg": "it lacks cached-tseg, so it signs slowly",
    "flash-lock": "it lacks flash-lock, so root can replace the firmware",
}


def read_protections(audited: AuditedHost) -> tuple[bool | None, str]:
    manifest = find_manifest(audited.host.lab, audited.facts.build_id) or {}
    match manifest.get("inspection"):
        case {"lacks": [], "protections": list(names)}:
            return True, f"the ROM's inspection found {', '.join(names)}"
        case {"lacks": list(names)}:
            return False, "; ".join(_LACKS.get(name, f"it lacks {name}") for name in names)
    return None, "the lab has no manifest that lists this firmware's protections"
