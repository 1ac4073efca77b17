"""What a scan found. Much of it is a stranger's text, so none of it can hold a control code."""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import AfterValidator, AwareDatetime, Field

from smmlab.core.modes import all_modes
from smmlab.core.text import printable
from smmlab.results.inspections import Inspection
from smmlab.results.machine_kind import with_kind
from smmlab.results.records import Record

Grade = Literal["A+", "A", "A-", "B", "C", "D", "E", "F", "M", "T"]
BEST_FIRST: tuple[Grade, ...] = get_args(Grade)
Protocol = Literal["SSL 2", "SSL 3", "TLS 1.0", "TLS 1.1", "TLS 1.2", "TLS 1.3"]
OLDEST_FIRST: tuple[Protocol, ...] = get_args(Protocol)
Depth = Literal["quick", "standard", "full"]
HstsStatus = Literal["absent", "present", "disabled", "invalid"]
EPHEMERAL_EXCHANGES = ("any", "DH", "ECDH", "DHEPSK", "ECDHEPSK", "CECPQ1")
NO_COMMON_PROTOCOL = "no protocol in common"

Text = Annotated[str, AfterValidator(printable)]


def is_worse(grade: Grade, than: Grade) -> bool:
    return BEST_FIRST.index(grade) > BEST_FIRST.index(than)


class Suite(Record):
    protocol: Protocol
    name: Text
    key_exchange: Text
    authentication: Text
    cipher: Text
    bits: int
    aead: bool
    export: bool = False

    @property
    def has_forward_secrecy(self) -> bool:
        return self.key_exchange in EPHEMERAL_EXCHANGES


class Key(Record):
    """A certificate's key, or a group in which keys are exchanged."""

    name: Text
    bits: int
    elliptic: bool


class Certificate(Record):
    subject: Text
    issuer: Text
    names: list[Text]
    key: Key
    signature_hashes: list[Text]
    not_after: AwareDatetime
    sha256: Text
    name_matches: bool
    distrust: Text | None = None


class ServerFacts(Record):
    """A fact is None if it was not checked."""

    protocols: list[Protocol]
    suites: list[Suite]
    server_orders_suites: bool | None = None
    negotiated_groups: list[Key]
    groups: list[Key] | None = None
    certificates: list[Certificate]
    hsts_seconds: int | None = None
    hsts_status: HstsStatus | None = None
    hsts_error: Text | None = None
    browsers_without_forward_secrecy: list[Text] | None = None
    vulnerable: dict[str, bool | None]
    application_protocols: list[Text] = Field(default_factory=list)
    extensions: list[Text] = Field(default_factory=list)
    server_header: Text | None = None


class Reason(Record):
    limit: Grade
    text: Text

    def __str__(self) -> str:
        return f"{self.text} ({'' if self.limit in ('F', 'T', 'M') else 'at most '}{self.limit})"


class Rating(Record):
    guide: str
    grade: Grade
    grade_trust_ignored: Grade
    scores: dict[str, int]
    reasons: list[Reason]


class ClientResult(Record):
    name: Text
    kind: Literal["real", "simulated"]
    result: Literal["passed", "failed", "not run"]
    detail: Text
    version: Text | None = None


class Scan(Inspection):
    """Either `error`, or `facts` and `rating`. With no `mode`, a lab's whole host failed."""

    FOLDER: ClassVar[str] = "scans"

    target: Text
    name: Text
    host: str | None = None
    mode: str | None = None
    program: str | None = None
    emulated: bool = False
    depth: Depth
    scanner: str
    error: Text | None = None
    facts: ServerFacts | None = None
    rating: Rating | None = None
    clients: list[ClientResult] = Field(default_factory=list)
    not_checked: list[Text] = Field(default_factory=list)

    @property
    def subject(self) -> str:
        """One address may serve many names, each with its own grade."""
        named_by_address = self.target.rpartition(":")[0].strip("[]").lower() == self.name
        return self.target if self.host or named_by_address else f"{self.target} as {self.name}"

    @property
    def has_failed(self) -> bool:
        return self.rating is None

    @property
    def title(self) -> str:
        return with_kind(self.subject, self.kind)

    def clients_that(self, result: str, kind: str) -> list[ClientResult]:
        return [each for each in self.clients if (each.result, each.kind) == (result, kind)]


def in_lab_order(scans: Iterable[Scan]) -> list[Scan]:
    """Each host's modes, least isolated first; then the servers outside the lab."""
    ports = {name: mode.port for name, mode in all_modes().items()}
    return sorted(scans, key=lambda s: (not s.host, s.host, ports.get(s.mode or "", 0), s.subject))
