"""The platform's locks. On firmware that is not the lab's, they are only read."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.units import size_label
from smmlab.hosts import deployed
from smmlab.results.inspections import Check
from smmlab.security.audit import chipsets
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.build_protections import read_protections
from smmlab.security.audit.chipsets import D_LCK, D_OPEN, SMRAMC
from smmlab.security.audit.flash_lock import read_flash_lock
from smmlab.security.audit.smrr import cpu_lacks_smrr, read_smrr

State = tuple[bool | None, str]


def _lock_bit(audited: AuditedHost) -> State:
    name, smramc = chipsets.chipset_of(audited.bridge).name, audited.bridge[SMRAMC]
    return smramc & (D_LCK | D_OPEN) == D_LCK, f"the {name}'s SMRAMC is {smramc:#04x}"


def _resists_write(audited: AuditedHost) -> State:
    if not audited.has_lab_firmware:
        return None, "no register is written on firmware that is not the lab's"
    before, during = audited.probe.reopen()
    if before == during and during[0] & D_LCK:
        return True, "a write to set D_OPEN, clear D_LCK and turn TSEG off changed nothing"
    was, became = (" and ".join(f"{value:#04x}" for value in each) for each in (before, during))
    return False, f"SMRAMC and ESMRAMC went from {was} to {became}, and were put back"


def _tseg_hidden(audited: AuditedHost) -> State:
    if not audited.tseg:
        return False, "TSEG is off"
    values = set(audited.probe.tseg(audited.tseg, reopen=False).data)
    place = f"{size_label(len(audited.tseg))} at {audited.tseg.start:#x}"
    if len(values) == 1:
        return True, f"{place}, where every byte reads as {values.pop():#04x}"
    return False, f"{place}, which reads as data, with {len(values)} different bytes"


def _entropy(audited: AuditedHost) -> State:
    mode = next((mode for mode in audited.modes if mode.key_holder == "firmware"), None)
    if mode is None:
        has = "has" if "rdrand" in audited.facts.cpu_flags else "has no"
        return None, f"no enclave is in use. The CPU {has} RDRAND"
    info = audited.host.shell.run([deployed.CTL, "info", *deployed.key_options(mode)]).check()
    sources = json.loads(info.stdout)["entropy_sources"]
    return bool(sources), f"the enclave's key was made from {' and '.join(sources) or 'nothing'}"


def _flashes_itself(audited: AuditedHost) -> bool:
    return audited.flashed_from_inside


@dataclass(frozen=True)
class _LockCheck:
    name: str
    read: Callable[[AuditedHost], State]
    required: bool = False  # of the lab's firmware
    excused: Callable[[AuditedHost], bool] = lambda _: False


CHECKS = (
    _LockCheck("D_LCK is set", _lock_bit, required=True),
    _LockCheck("D_LCK resists a write", _resists_write, required=True),
    _LockCheck("TSEG is hidden", _tseg_hidden, required=True),
    _LockCheck("SMRR covers TSEG", read_smrr, required=True, excused=cpu_lacks_smrr),
    _LockCheck("Flash is write-protected", read_flash_lock, required=True, excused=_flashes_itself),
    _LockCheck("ROM has every protection", read_protections),
    _LockCheck("Entropy is healthy", _entropy),
)


def read_locks(audited: AuditedHost) -> tuple[list[Check], list[str]]:
    """The locks, and the problems among them."""
    if not audited.host.kind.is_dedicated:
        detail = audited.host.kind.never("this host", "probed through its chipset's registers")
        return [Check(name=check.name, holds=None, detail=detail) for check in CHECKS], []
    locks, problems = [], []
    for check in CHECKS:
        try:
            holds, detail = check.read(audited)
        except HostLostError:
            raise
        except LabError as error:
            holds, detail = None, str(error)
        lock = Check(name=check.name, holds=holds, detail=detail)
        locks.append(lock)
        if check.required and audited.has_lab_firmware and not holds and not check.excused(audited):
            problems.append(f"{lock.name}? {lock.verdict.capitalize()}: {detail}")
    return locks, problems
