"""Which build an audit, scan or attestation looked at, and so what it may be shown beside."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from smmlab.core.modes import all_modes
from smmlab.report.analysis.study import Study
from smmlab.results.audits import Audit
from smmlab.results.clock import recency
from smmlab.results.inspections import Stored

Build = Mapping[str, str]


class Mismatch(NamedTuple):
    """`earlier` than the host's newest build; `other` than the one measured; or `unknown`."""

    kind: Literal["earlier", "other", "unknown"]
    parts: tuple[str, ...]  # of the build, by their names in the provenance


@dataclass(frozen=True)
class Builds:
    """Of the studies and inspections in one report."""

    studies: Sequence[Study]
    inspections: Sequence[Stored[Any]]

    def mismatch(self, stored: Stored[Any]) -> Mismatch | None:
        """None if it is known to be of the newest build that the report has for its host.

        Also None for a failure that never saw a build, as that makes no claim about one.
        """
        found, own = stored.found, self._looked_at(stored)
        if not found.host or (found.has_failed and not own):
            return None
        newest = self._newest(found.host, found.time)
        if parts := _differing(own, newest, found.BUILD_PARTS):
            return Mismatch("earlier", parts)
        studies = [study for study in self.studies if study.host == found.host and study.setup]
        if studies:
            last = max(studies, key=lambda each: (bool(_measured(each)), recency(each.run.started)))
            return self._against(stored, last)
        return _unknown(own, newest, found.BUILD_PARTS)

    def is_superseded(self, stored: Stored[Any]) -> bool:
        """Bad news stands until the host is known to have another build."""
        mismatch = self.mismatch(stored)
        return mismatch is not None and mismatch.kind == "earlier"

    def audit_for(self, study: Study) -> tuple[Stored[Audit] | None, Mismatch | None]:
        """As much of an audit as holds for these measurements, and why that is not a whole one."""
        of_host = (each for each in self.inspections if each.found.host == study.host)
        audits = [each for each in of_host if isinstance(each.found, Audit)]
        mismatches = [self._against(each, study) for each in audits]
        for stored, mismatch in reversed(list(zip(audits, mismatches, strict=True))):
            if mismatch is None:
                return stored, None
            # No older audit stands in for one that failed before it could see the build.
            if mismatch.kind == "unknown":
                knows_firmware = "firmware" not in mismatch.parts
                return (_of_the_firmware(stored) if knows_firmware else None), mismatch
        return None, mismatches[-1] if mismatches else None

    def _against(self, stored: Stored[Any], study: Study) -> Mismatch | None:
        own, measured, parts = self._looked_at(stored), _measured(study), stored.found.BUILD_PARTS
        if differing := _differing(own, measured, parts):
            return Mismatch("other", differing)
        if stored.run == study.run.id:
            return None
        if "firmware" not in measured:
            return Mismatch("unknown", ("firmware",))
        return _unknown(own, measured, parts)

    def _looked_at(self, stored: Stored[Any]) -> Build:
        """One that is in a run's folder was made by the same command, so on that run's build."""
        place = stored.run, stored.found.host
        beside = next((s for s in self.studies if (s.run.id, s.host) == place), None)
        return {**(_measured(beside) if beside else {}), **_named(stored.found.looked_at)}

    def _newest(self, host: str, since: datetime) -> Build:
        """Each part as it was last seen, if that was later."""
        seen = [(s.run.started, _measured(s)) for s in self.studies if s.host == host]
        inspected = (each.found for each in self.inspections if each.found.host == host)
        seen += [(found.time, _named(found.looked_at)) for found in inspected]
        seen.sort(key=lambda each: recency(each[0]))
        later = [each for each in seen if recency(each[0]) > recency(since)]
        return {part: value for _, build in later for part, value in build.items()}


def _measured(study: Study) -> Build:
    provenance = study.setup.provenance if study.setup else {}
    return _named({part: provenance.get(part) for part in Audit.BUILD_PARTS})


def _named(build: Mapping[str, object]) -> Build:
    """Without what is not known, and with the lab's firmware by its id alone."""
    known = {part: value for part, value in build.items() if value and isinstance(value, str)}
    if own := re.search(r"smmlab-[0-9a-f]{16}", known.get("firmware", "")):
        known["firmware"] = own[0]
    return known


def _differing(one: Build, other: Build, parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(p for p in parts if p in one and p in other and one[p] != other[p])


def _unknown(own: Build, other: Build, parts: Sequence[str]) -> Mismatch | None:
    lacking = tuple(part for part in parts if part in other and part not in own)
    return Mismatch("unknown", lacking) if lacking else None


def _of_the_firmware(stored: Stored[Audit]) -> Stored[Audit]:
    """With only the keys that no server holds."""
    modes = {name for name, mode in all_modes().items() if mode.key_holder == "firmware"}
    findings = [finding for finding in stored.found.findings if finding.mode in modes]
    return Stored(stored.run, stored.found.model_copy(update={"findings": findings}))
