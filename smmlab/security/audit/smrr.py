"""Each CPU's SMM range register. A Core 2 shows it only in SMM, so the handler is asked."""

import json

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.units import size_label
from smmlab.hosts import deployed
from smmlab.security.audit.audited_host import AuditedHost

_MTRR_CAP, _HAS_SMRR = 0xFE, 1 << 11
_SMRR, _VALID = 0x1F2, 1 << 11
_CORE2_MODELS = (0x0F, 0x17, 0x1C)


def read_smrr(audited: AuditedHost) -> tuple[bool | None, str]:
    if not _has_smrr(audited):
        return None, "the CPU has no SMRR to set, so nothing keeps SMRAM out of its cache"
    if audited.has_lab_firmware:
        return _as_the_handler_reports(audited)
    if _is_core2(audited):
        return None, "a Core 2's SMRR can be read only in SMM"
    covers, said = _judge(audited.probe.msr(_SMRR), audited.probe.msr(_SMRR + 1), audited.tseg)
    return covers, f"CPU 0: {said}"


def cpu_lacks_smrr(audited: AuditedHost) -> bool:
    """False if that cannot be read, as the lock is then still required."""
    try:
        return not _has_smrr(audited)
    except HostLostError:
        raise
    except LabError:
        return False


def _has_smrr(audited: AuditedHost) -> bool:
    audited.host.shell.run(["modprobe", "msr"])
    return bool(audited.probe.msr(_MTRR_CAP) & _HAS_SMRR)


def _as_the_handler_reports(audited: AuditedHost) -> tuple[bool | None, str]:
    """These chipsets send each SMI to all CPUs, so every CPU that Linux runs has a record."""
    cpus = json.loads(audited.host.shell.run([deployed.CTL, "smrr"]).check().stdout)
    if not cpus:
        return None, "this firmware's handler does not report SMRR"
    states = [
        _judge(cpu["base"], cpu["mask"], audited.tseg) if cpu["seen"] else (None, "not seen in SMM")
        for cpu in cpus
    ]
    detail = "; ".join(f"CPU {number}: {said}" for number, (_, said) in enumerate(states))
    verdicts = {covers for covers, _ in states}
    if False in verdicts:
        return False, detail
    if None in verdicts:
        return None, detail
    return True, detail


def _judge(base: int, mask: int, tseg: range) -> tuple[bool, str]:
    if not mask & _VALID:
        return False, "not set"
    mask &= 0xFFFFF000
    span = range(base & mask, (base & mask) + (1 << 32) - mask)
    covers = bool(tseg) and tseg[0] in span and tseg[-1] in span
    return covers, f"{size_label(len(span))} at {span.start:#x}"


def _is_core2(audited: AuditedHost) -> bool:
    wanted = ["grep", "-m2", "-E", r"^(cpu family|model)\s+:", "/proc/cpuinfo"]
    lines = audited.host.shell.run(wanted).check().stdout.splitlines()
    family, model = (int(line.partition(":")[2]) for line in lines)
    return family == 6 and model in _CORE2_MODELS
