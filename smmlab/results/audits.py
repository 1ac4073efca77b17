"""What an audit of one host found. It holds no key and no part of a dump."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import model_validator

from smmlab.results.consistency import require
from smmlab.results.inspections import Check, HostInspection
from smmlab.results.records import Record


class Finding(Record):
    mode: str
    vantage: str
    expected: bool
    found: bool | None  # None where it could not look
    reason: str | None = None  # why not
    places: tuple[str, ...] = ()  # the first few
    searched_bytes: int = 0
    unreadable_bytes: int = 0

    @property
    def is_wrong(self) -> bool:
        return self.found is not None and self.found != self.expected

    @property
    def verdict(self) -> str:
        if self.found is None:
            return "not searched"
        if self.is_wrong:
            return "LEAKED" if self.found else "MISSED"
        return "found" if self.found else "not found"


class Audit(HostInspection):
    FOLDER: ClassVar[str] = "audits"

    firmware: str | None
    vantages: dict[str, str]  # what each is, from the weakest to the strongest
    findings: list[Finding]
    locks: list[Check]
    problems: list[str]

    @model_validator(mode="after")
    def _has_every_cell(self) -> Self:
        cells = {(each.mode, each.vantage) for each in self.findings}
        wanted = {(mode, vantage) for mode, _ in cells for vantage in self.vantages}
        require(cells == wanted, "its matrix has gaps")
        return self

    @property
    def looked_at(self) -> Mapping[str, str | None]:
        return {"firmware": self.firmware, **self.build}

    @property
    def has_failed(self) -> bool:
        return bool(self.problems)

    @property
    def matrix(self) -> dict[str, list[Finding]]:
        """A row for each mode, in the order of `vantages`."""
        cells = {(each.mode, each.vantage): each for each in self.findings}
        return {mode: [cells[mode, vantage] for vantage in self.vantages] for mode, _ in cells}

    @property
    def reasons(self) -> list[str]:
        """Why cells were not searched, each cause once."""
        causes = dict.fromkeys(each.reason for each in self.findings if each.reason)
        return [f"Not searched: {cause}." for cause in causes]


class VariantAudit(Audit):
    """Kept apart, as it says nothing of the build that its host runs afterwards."""

    FOLDER: ClassVar[str] = "variant-audits"

    run: str
    variant: str

    @property
    def subject(self) -> str:
        return f"{self.host} {self.variant}"
