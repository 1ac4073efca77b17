"""What a scan, audit or attestation found: a JSON file each, in a run's folder or their own."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar
from urllib.parse import quote

from pydantic import AwareDatetime, Field

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.results.clock import recency
from smmlab.results.damage import copy_damage, report_damage, skipping_damage
from smmlab.results.machine_kind import MachineKind, with_kind
from smmlab.results.records import FORMAT, Imported, Record
from smmlab.results.store import read_record, resolve_runs, set_aside_runs


class Inspection(Record):
    """A subclass names its folder, and says what it looked at."""

    FOLDER: ClassVar[str]
    # The keys of a run's provenance that its outcome depends on.
    BUILD_PARTS: ClassVar[tuple[str, ...]] = (
        "firmware",
        "server_build",
        "server_configuration",
        "openssl",
        "nginx",
    )

    format: int = FORMAT
    time: AwareDatetime
    lab: str
    smmlab: str
    imported: Imported | None = None
    build: dict[str, str] = Field(default_factory=dict)  # those parts that the host showed
    machine: MachineKind | None = None

    @property
    def kind(self) -> MachineKind:
        return self.machine or ("emulated" if getattr(self, "emulated", False) else "hardware")

    @property
    def looked_at(self) -> Mapping[str, str | None]:
        """The build, with what the record's other fields tell of it."""
        return self.build

    @property
    def has_failed(self) -> bool:
        raise NotImplementedError

    @property
    def foreign(self) -> bool:
        return self.imported is not None and self.imported.foreign

    @property
    def subject(self) -> str:
        """A later inspection of the same subject supersedes this one."""
        raise NotImplementedError


class HostInspection(Inspection):
    host: str
    emulated: bool

    @property
    def subject(self) -> str:
        return self.host

    @property
    def title(self) -> str:
        return with_kind(self.host, self.kind)


class Check(Record):
    name: str
    holds: bool | None  # None where it is not known
    detail: str

    @property
    def verdict(self) -> str:
        return {True: "yes", False: "no", None: "unknown"}[self.holds]


Kind = TypeVar("Kind", bound=Inspection)


class Stored(NamedTuple, Generic[Kind]):
    run: str
    found: Kind


def stored_form(inspection: Inspection) -> tuple[str, str]:
    """Returns the name of its file, without the suffix, and the file's content."""
    content = inspection.file_text()
    digest = hashlib.sha256(content.encode()).hexdigest()[:12]
    return f"{quote(inspection.subject, safe='')[:100]}-{digest}", content


def store_inspection(lab: Lab, run_id: str, inspection: Inspection, raw_output: str = "") -> None:
    name, content = stored_form(inspection)
    folder = lab.results / run_id / inspection.FOLDER
    try:
        if raw_output:
            write_atomically(folder / "raw" / f"{name}.txt", raw_output)
        write_atomically(folder / f"{name}.json", content)
    except OSError as error:
        raise LabError(f"cannot store results in {folder}: {error.strerror}") from error


def read_inspections(
    lab: Lab, kind: type[Kind], run_ids: Sequence[str] = (), *, with_set_aside: bool = False
) -> list[Stored[Kind]]:
    """Those of the runs that `read_runs` would choose, oldest first. Damage is reported."""
    folders = [lab.results / name for name in resolve_runs(lab, run_ids)] or lab.results.glob("*")
    paths = [path for folder in folders for path in (folder / kind.FOLDER).glob("*.json")]
    stored: list[Stored[Kind]] = []
    seen: dict[object, list[tuple[Path, Kind]]] = {}
    # A copy is named by adding to the name of its original.
    for path in sorted(paths, key=lambda path: (len(str(path)), str(path))):
        with skipping_damage():
            found = read_record(path, kind)
            alike = seen.setdefault((found.time, found.subject), [])
            original = next((first for first, each in alike if each == found), None)
            if original is None:
                alike.append((path, found))
                stored.append(Stored(path.parts[-3], found))
            elif original.parent == path.parent:
                report_damage(copy_damage(path, original))
            else:
                report_damage(copy_damage(path.parents[1], original.parents[1]))
    left_out = set() if run_ids or with_set_aside else set_aside_runs(lab)
    kept = [each for each in stored if each.run not in left_out]
    return sorted(kept, key=lambda each: (recency(each.found.time), each.run, each.found.subject))


def latest(oldest_first: Sequence[Stored[Kind]]) -> list[Stored[Kind]]:
    """The latest inspection of each subject."""
    by_subject = {each.found.subject: each for each in oldest_first}
    return [by_subject[subject] for subject in sorted(by_subject)]
