"""What an experiment may change on a host. Each change lasts until the run ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode


class VariantFailedError(LabError):
    """A variant does not boot or serve, and the host is fit for the others."""


@dataclass(frozen=True)
class Tuning:
    """How a server differs from its deployment."""

    tls12_cipher: str | None = None
    tls13_cipher: str | None = None
    groups: tuple[str, ...] = ()
    resumption: bool = False
    cores: int | None = None
    batch: int | None = None


@dataclass(frozen=True)
class ProxyTls:
    """The TLS that a proxy speaks, to its clients and to the servers."""

    tls: str
    cipher: str
    groups: tuple[str, ...]
    resumption: bool


@dataclass(frozen=True)
class CrashReport:
    crashed: Sequence[str] = ()  # units
    journal: str = ""


class Controls(Protocol):
    """Each raises NotAvailableError for what this host cannot do, and costs little if it is so."""

    def boot_with(self, arguments: str) -> Mapping[str, object] | None:
        """Returns the provenance after a reboot or a renewal, or None if neither was needed."""

    def tune(self, mode: Mode, wanted: Tuning) -> bool:
        """Returns whether the server was restarted."""

    def run_proxy(self, proxy_tls: ProxyTls) -> bool:
        """Serves each mode's pages under /MODE. Returns whether the proxy was restarted."""

    def schedule_monitor(self, pages: int, interval_us: int) -> None:
        """With no pages, the integrity monitor gets no slices."""

    def time_sleep(self) -> Mapping[str, Mapping[str, float]]:
        """Suspends and wakes the host. Returns the metrics of each of those steps."""

    def check_for_crash(self, mode: Mode) -> CrashReport:
        """After a failed sample. A server that has crashed is started again, a few times."""

    def set_mtu(self, wanted: int, load_host: str) -> None: ...

    def install(self, packages: Sequence[str]) -> None: ...

    def start_counting(self, *, marked: bool) -> None:
        """`marked`: only between the marks that smmlab-transitions runs."""

    def read_counts(self) -> bytes:
        """The instruction counter's file."""

    def handler_elf(self) -> bytes | None:
        """The running SMI handler with its symbols, if this lab built it."""
