"""What the attestation of one host found."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from smmlab.results.inspections import Check, HostInspection


class Attestation(HostInspection):
    FOLDER: ClassVar[str] = "attestations"
    BUILD_PARTS: ClassVar[tuple[str, ...]] = ("firmware",)

    outcome: Literal["passed", "deleted", "failed", "not available"]
    reason: str | None = None
    build_id: str | None = None  # that was expected
    checks: tuple[Check, ...] = ()
    pcrs: tuple[str, ...] = ()

    @property
    def looked_at(self) -> Mapping[str, str | None]:
        """A pass proves the build. Otherwise there is only the host's word."""
        is_proven = self.outcome in ("passed", "deleted") and self.build_id
        return {"firmware": f"smmlab-{self.build_id}"} if is_proven else self.build

    @property
    def has_failed(self) -> bool:
        return self.outcome != "passed"
