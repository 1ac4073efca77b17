"""A fresh verdict from one host. It starts and mends nothing, as that could hide what it seeks."""

import hashlib
import secrets
from datetime import UTC, datetime

from pydantic import BaseModel, ValidationError

from smmlab import __version__
from smmlab.core.errors import LabError, NotAvailableError
from smmlab.core.monitor_settings import MonitorSettings
from smmlab.firmware.rom.image import INTEGRITY_MONITOR
from smmlab.hosts.facts import read_facts
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import lock_host_machines
from smmlab.hosts.provenance import machine_fields
from smmlab.provision.deploy.monitor import PROGRAM, read_pin
from smmlab.provision.tpm_quotes.evidence import Hex
from smmlab.provision.tpm_quotes.key_check import quoted_monitor_key
from smmlab.results.integrity_checks import ChangedPage, IntegrityCheck
from smmlab.results.labels import counted
from smmlab.security.integrity.symbols import KernelSymbols
from smmlab.security.integrity.verdict import Verdict, read_verdict

_VERDICT_SECONDS = 600


class _Answer(BaseModel):
    has_slices: bool
    verdict: Hex


def check_integrity(host: Host, settings: MonitorSettings) -> IntegrityCheck:
    started, found = datetime.now(UTC), machine_fields(host)
    try:
        # The lab's own records decide, so a host cannot excuse itself.
        if not settings.has_monitor:
            raise NotAvailableError("it has integrity_monitor=off")
        if not has_feature(host, INTEGRITY_MONITOR):
            raise LabError("the ROM that the lab last flashed has no monitor. Run `smmlab up`")
        facts = read_facts(host.shell)
        found |= machine_fields(host, facts) | {"build": {"firmware": facts.firmware_version}}
        with lock_host_machines(host):
            found |= _ask(host, settings)
    except LabError as error:
        outcome = "not available" if isinstance(error, NotAvailableError) else "failed"
        found |= {"outcome": outcome, "reason": str(error)}
    names = {"time": started, "lab": host.lab.name, "smmlab": __version__, "host": host.name}
    return IntegrityCheck.model_validate(names | found)


def _ask(host: Host, settings: MonitorSettings) -> dict[str, object]:
    nonce = secrets.token_bytes(32)
    argv = [PROGRAM, "verdict", f"--slice={settings.integrity_slice}", nonce.hex()]
    said = host.shell.run(argv, timeout=_VERDICT_SECONDS).check("the monitor gives no verdict")
    try:
        answer = _Answer.model_validate_json(said.output)
    except ValidationError:
        raise LabError(f"the host's answer is not a verdict: {said.stdout[:100]!r}") from None
    verdict = read_verdict(answer.verdict, nonce)
    found: dict[str, object] = {
        "is_attested": _require_monitors_key(host, verdict.public_key),
        "baseline": verdict.baseline.hex(),
        "pages": verdict.pages,
        "passes": verdict.passes,
        "changed_pages": verdict.changed_pages,
    }
    if verdict.changed_pages:
        pages = counted(verdict.changed_pages, "page")
        reason = f"the kernel has changed since it was enrolled, in {pages}"
        return found | {"outcome": "changed", "reason": reason, "changes": _changes(host, verdict)}
    if not answer.has_slices:
        raise LabError("the monitor has stalled, as smmlab-monitor.service gives it no slices")
    return found | {"outcome": "intact"}


def _require_monitors_key(host: Host, point: bytes) -> bool:
    """Returns whether a quote vouches for it, and not merely a pin."""
    if (measured := quoted_monitor_key(host)) is not None:
        if measured != hashlib.sha256(point).digest():
            raise LabError("the verdict is forged: the firmware measured another key in this boot")
        return True
    pin = read_pin(host)
    if pin is None or pin.public_key != point.hex():
        raise LabError(
            "the verdict's key is not the one that `up` pinned, so it is forged or the host has "
            "rebooted. After a reboot of your own, run `smmlab up`"
        )
    return False


def _changes(host: Host, verdict: Verdict) -> list[ChangedPage]:
    symbols = KernelSymbols(host.shell.run(["cat", "/proc/kallsyms"], timeout=120).stdout)
    return [
        ChangedPage(address=verdict.text_start + place, symbols=symbols.at(place))
        for place in verdict.changes
    ]
