"""What one host's integrity monitor said."""

from typing import ClassVar, Literal

from smmlab.results.inspections import HostInspection
from smmlab.results.records import Record

_NAMED_SYMBOLS = 6


class ChangedPage(Record):
    address: int  # physical: of the page, or of the patch site in it that holds something else
    symbols: tuple[str, ...] = ()  # by the host's own word

    @property
    def description(self) -> str:
        others = len(self.symbols) - _NAMED_SYMBOLS
        names = ", ".join(self.symbols[:_NAMED_SYMBOLS]) or "no symbol is known"
        return f"{self.address:#x}: {names}" + (f" and {others} more" if others > 0 else "")


class IntegrityCheck(HostInspection):
    FOLDER: ClassVar[str] = "integrity-checks"
    BUILD_PARTS: ClassVar[tuple[str, ...]] = ("firmware",)

    outcome: Literal["intact", "changed", "failed", "not available"]
    reason: str | None = None
    is_attested: bool = False  # whether a quote vouched for the key that signed the verdict
    baseline: str | None = None
    pages: int = 0
    passes: int = 0
    changed_pages: int = 0
    changes: tuple[ChangedPage, ...] = ()  # the first few

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("changed", "failed")
