"""Checking by a quote, before a key is certified, that the host's enclave made it."""

import secrets

from smmlab.core.errors import LabError
from smmlab.hosts.facts import read_facts
from smmlab.hosts.flashed import flashed_roms
from smmlab.hosts.host import Host
from smmlab.provision.tpm_quotes.enrolment import must_have_tpm, pinned_key, require_tpm
from smmlab.provision.tpm_quotes.evidence import Evidence, gather
from smmlab.provision.tpm_quotes.logs import coreboot_events
from smmlab.provision.tpm_quotes.verify import Expected, failures, judge

_MONITOR_PCR = 5


def require_enclave_key(host: Host, point: bytes) -> None:
    _checked_quote(host, point)


def quoted_pcrs(host: Host, point: bytes) -> list[bytes]:
    """Of a boot whose enclave has made that key."""
    evidence = _checked_quote(host, point)
    if evidence is None:
        raise LabError("its TPM has not been enrolled. Run `smmlab up`")
    return evidence.answer.pcrs


def quoted_monitor_key(host: Host) -> bytes | None:
    """Its SHA-256, or None for a host that no quote can tell about."""
    evidence = _checked_quote(host, None)
    if evidence is None:
        return None
    # The logs have replayed, and nothing can come before the firmware's own entry.
    events = coreboot_events(evidence.coreboot_log)
    return next((event.digest for event in events if event.pcr == _MONITOR_PCR), b"")


def _checked_quote(host: Host, point: bytes | None) -> Evidence | None:
    """Only the controller's own records can spare a host this check."""
    if not must_have_tpm(host):
        return None
    roms = flashed_roms(host.lab, host.name)
    if not roms:
        raise LabError("the lab has no record of the ROM that it flashed. Run `smmlab up`")
    if not any(rom.measurements for rom in roms):
        return None
    require_tpm(host, read_facts(host.shell))
    pin, nonce = pinned_key(host), secrets.token_bytes(32)
    evidence = gather(host.shell, nonce)
    verdicts = [
        failures(judge(evidence, Expected(pin, nonce, str(rom.build_id), rom.measurements, point)))
        for rom in roms
    ]
    if all(verdicts):
        nearest = min(verdicts, key=len)
        raise LabError("\n".join(nearest))
    return evidence
