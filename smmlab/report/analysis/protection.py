"""What each mode's key is safe from, over the audits of several hosts."""

from collections.abc import Sequence
from dataclasses import dataclass

from smmlab.core.modes import all_modes
from smmlab.results.audits import Audit


@dataclass(frozen=True)
class Exposure:
    """Of one mode's key to one vantage. `designed` is None for a mode that is not ours."""

    designed: bool | None
    found_on: list[str]
    not_found_on: list[str]
    wrong_on: list[str]

    @property
    def searched(self) -> list[str]:
        return list(dict.fromkeys([*self.found_on, *self.not_found_on]))


def vantages(audits: Sequence[Audit]) -> list[str]:
    """The weakest first. With no audit, those that the least protected mode is open to."""
    named = [name for audit in audits for name in audit.vantages]
    usual = max((mode.exposed_to for mode in all_modes().values()), key=len)
    return list(dict.fromkeys(named or usual))


def exposure(audits: Sequence[Audit], mode: str, vantage: str) -> Exposure:
    findings = [
        (audit.title, finding)
        for audit in audits
        for finding in audit.findings
        if (finding.mode, finding.vantage) == (mode, vantage)
    ]
    known = all_modes().get(mode)
    return Exposure(
        designed=vantage in known.exposed_to if known else None,
        found_on=[host for host, finding in findings if finding.found],
        not_found_on=[host for host, finding in findings if finding.found is False],
        wrong_on=[host for host, finding in findings if finding.is_wrong],
    )
