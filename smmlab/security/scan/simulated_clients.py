"""The clients whose ClientHello testssl.sh replays, and why one of them could not connect."""

import re
from dataclasses import dataclass

from smmlab.results.scans import (
    NO_COMMON_PROTOCOL,
    OLDEST_FIRST,
    ClientResult,
    Protocol,
    ServerFacts,
)

_BY_NUMBER: dict[int, Protocol] = dict(
    zip((0x200, *range(0x300, 0x305)), OLDEST_FIRST, strict=True)
)


@dataclass(frozen=True)
class SimulatedClient:
    id: str
    name: str
    protocols: list[Protocol]
    suites: frozenset[str]
    hello: str  # as it was recorded, in hexadecimal
    source: str  # its lines in testssl.sh's list

    def result(self, finding: str | None, facts: ServerFacts) -> ClientResult:
        if finding is None:
            detail = "it does not speak this server's service"
            return ClientResult(name=self.name, kind="simulated", result="not run", detail=detail)
        if agreed := re.match(r"(TLS|SSL)v([\d.]+) +(\S+)", finding):
            detail = "{} {}, {}".format(*agreed.groups())
            return ClientResult(name=self.name, kind="simulated", result="passed", detail=detail)
        return ClientResult(
            name=self.name, kind="simulated", result="failed", detail=self._cause_of_failure(facts)
        )

    def _cause_of_failure(self, facts: ServerFacts) -> str:
        usable = [suite for suite in facts.suites if suite.protocol in self.protocols]
        if not usable:
            return f"{NO_COMMON_PROTOCOL}: its newest is {self.protocols[-1]}"
        if any(suite.name in self.suites for suite in usable):
            return "the handshake failed, although they share a protocol and a suite"
        only_ecdsa = all(suite.authentication == "ECDSA" for suite in usable)
        if only_ecdsa and not any("ECDSA" in name for name in self.suites):
            return "it offers no ECDSA suite, and the server has no other kind"
        return "no suite in common"


def read_clients(listing: str) -> list[SimulatedClient]:
    """The list is shell, in which each client appends a value to each of twenty arrays."""
    return [_client(source) for source in re.split(r"(?m)^(?= *names\+=)", listing)[1:]]


def _client(source: str) -> SimulatedClient:
    values = dict(re.findall(r'(?m)^ *(\w+)\+=\("(.*)"\)', source))
    lowest, highest = (int(values[f"{end}_protocol"], 16) for end in ("lowest", "highest"))
    return SimulatedClient(
        id=values["short"],
        name=values["names"],
        protocols=[name for number, name in _BY_NUMBER.items() if lowest <= number <= highest],
        suites=frozenset(f"{values['ch_ciphers']}:{values.get('ciphersuites', '')}".split(":")),
        hello=values["handshakebytes"],
        source=source,
    )
