"""One host under audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from smmlab.core.modes import Mode
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.security.audit.chipsets import HOST_BRIDGE, find_tseg
from smmlab.security.audit.probe import Probe


@dataclass(frozen=True)
class AuditedHost:
    host: Host
    facts: Facts
    probe: Probe
    modes: Sequence[Mode]  # those that it runs
    flashed_from_inside: bool = False

    @property
    def has_lab_firmware(self) -> bool:
        return self.host.kind.may_send_smi and self.facts.build_id is not None

    @cached_property
    def bridge(self) -> bytes:
        return self.probe.pci_config(HOST_BRIDGE)

    @cached_property
    def tseg(self) -> range:
        return find_tseg(self.bridge, self.probe)
