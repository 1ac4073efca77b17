"""What each nightly cycle did, and which steps in the history a user has accepted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.results.clock import recency
from smmlab.results.damage import copy_damage, report_damage, skipping_damage
from smmlab.results.records import FORMAT, Record
from smmlab.results.store import amend_record, read_optional, read_record

_NIGHT = "night.json"
_ACCEPTED = "accepted.json"


class Mark(Record):
    """Stands for every step on this host that began about then, after these changes, and is not
    much larger."""

    host: str
    since: AwareDatetime
    changes: tuple[str, ...]
    size: float  # as a fraction
    counted: bool = False  # it stands only for counts, or only for other metrics


class Acceptance(Record):
    time: AwareDatetime
    note: str
    marks: list[Mark]


class Acceptances(Record):
    format: int = FORMAT
    accepted: tuple[Acceptance, ...] = ()


class Verdict(Record):
    """The outcome of one stage, on one host or else on the whole lab."""

    stage: str
    host: str | None = None
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    seconds: float = 0

    @property
    def title(self) -> str:
        return self.stage + (f" on {self.host}" if self.host else "")


class Night(Record):
    format: int = FORMAT
    id: str
    started: AwareDatetime
    finished: AwareDatetime | None = None
    lab: str
    smmlab: str
    commit: str | None = None
    runs: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    notified: tuple[Mark, ...] = ()

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == "failed"]


def night_folder(lab: Lab, night: Night) -> Path:
    return lab.results / night.id


def store_night(lab: Lab, night: Night) -> None:
    write_atomically(night_folder(lab, night) / _NIGHT, night.file_text())


def read_nights(lab: Lab) -> list[Night]:
    """Oldest first. Damaged ones and copies are reported."""
    readable = []
    for path in sorted(lab.results.glob(f"*/{_NIGHT}")):
        with skipping_damage():
            readable.append((path.parent, read_record(path, Night)))
    nights: dict[str, tuple[Path, Night]] = {}
    for folder, night in sorted(readable, key=lambda pair: pair[0].name != pair[1].id):
        original, _ = nights.setdefault(night.id, (folder, night))
        if original != folder:
            report_damage(copy_damage(folder, original))
    return sorted((night for _, night in nights.values()), key=lambda night: recency(night.started))


def read_acceptances(lab: Lab) -> Sequence[Acceptance]:
    """A damaged file counts as empty, so that its alarms are open again."""
    stored = read_optional(lab.results / _ACCEPTED, Acceptances)
    return stored.accepted if stored else ()


def add_acceptance(lab: Lab, acceptance: Acceptance) -> None:
    path = lab.results / _ACCEPTED
    amend_record(path, Acceptances(), lambda old: Acceptances(accepted=(*old.accepted, acceptance)))
