"""All that one folder of results holds, as it is imported or put in a bundle."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from smmlab.core.files import sync_folder
from smmlab.core.places import Lab
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit, VariantAudit
from smmlab.results.inspections import HostInspection, read_inspections, stored_form
from smmlab.results.integrity_checks import IntegrityCheck
from smmlab.results.raw_output import RawOutput
from smmlab.results.records import NO_TOOL, Imported, Run, Sample, Status
from smmlab.results.scans import Scan
from smmlab.results.store import (
    RunFolder,
    read_record,
    read_runs,
    result_folders,
    set_aside_runs,
    time_in_name,
)

KINDS: Sequence[type[Scan | HostInspection]] = (
    Scan,
    Audit,
    Attestation,
    IntegrityCheck,
    VariantAudit,
)


def is_run_id(name: str) -> bool:
    shaped = re.fullmatch(r"[12][0-9]{7}T[0-9]{6}Z-[\w.-]+", name) and len(name.encode()) <= 240
    return bool(shaped and time_in_name(name))


@dataclass(frozen=True)
class RunData:
    """Its samples are read anew each time, as there may be millions."""

    name: str
    run: Run | None  # None if it has only inspections
    samples: Callable[[], Iterable[Sample]]
    raw: Callable[[str], str | None]
    inspections: Sequence[Scan | HostInspection] = ()

    @property
    def _head(self) -> Run | Scan | HostInspection:
        return self.run or self.inspections[0]

    @property
    def imported(self) -> Imported | None:
        return self._head.imported

    @property
    def owner(self) -> str | None:
        """The other lab whose results these are."""
        return self._head.lab if self._head.foreign else None

    @property
    def label(self) -> str:
        return self.imported.label if self.imported else self.name

    @property
    def experiment(self) -> str | None:
        return self.run.plan.experiment if self.run else None

    @property
    def measured(self) -> bool:
        """Whether it has the plan and provenance that smmlab gave it, here or elsewhere."""
        return self.run is not None and self.run.plan.tool != NO_TOOL

    def bare(self, host: str) -> str:
        return host.removeprefix(f"{self.owner}/") if self.owner else host

    def as_from(self, lab: str, imported: Imported | None) -> "RunData":
        """A copy that comes from `lab`. Its hosts are LAB/HOST if `imported` is foreign."""
        prefix = f"{lab}/" if imported and imported.foreign else ""
        owned = f"{self.owner}/" if self.owner else ""
        origin = {"lab": lab, "imported": imported}

        def rename(host: str) -> str:
            return prefix + host.removeprefix(owned)

        def samples() -> Iterator[Sample]:
            return (s.model_copy(update={"host": rename(s.host)}) for s in self.samples())

        return RunData(
            self.name,
            self.run and self.run.model_copy(update=origin | _hosts_of_run(self.run, rename)),
            self.samples if prefix == owned else samples,
            self.raw,
            [e.model_copy(update=origin | _subjects(e, rename)) for e in self.inspections],
        )


def _hosts_of_run(run: Run, rename: Callable[[str], str]) -> dict[str, object]:
    return {
        "hosts": [rename(host) for host in run.hosts],
        "setups": {
            name: s.model_copy(update={"host": rename(s.host), "load_host": rename(s.load_host)})
            for name, s in run.setups.items()
        },
        "failures": [f.model_copy(update={"host": rename(f.host)}) for f in run.failures],
        "pilots": {rename(host): pilot for host, pilot in run.pilots.items()},
    }


def _subjects(inspection: Scan | HostInspection, rename: Callable[[str], str]) -> dict[str, object]:
    """A scan's target is renamed even outside the lab: their 127.0.0.1 is not ours."""
    return {
        **({"host": rename(inspection.host)} if inspection.host else {}),
        **({"target": rename(inspection.target)} if isinstance(inspection, Scan) else {}),
    }


def read_run_data(
    lab: Lab, names: Sequence[str] = (), *, with_set_aside: bool = False
) -> list[RunData]:
    """Reads the named folders, or all that are not set aside, by name. Damage is left out."""
    folders = sorted(result_folders(lab, names), key=lambda folder: folder.path.name)
    measured = [folder.path.name for folder in folders if folder.is_measured]
    runs = dict(read_runs(lab, measured)) if measured else {}
    inspections: dict[str, list[Scan | HostInspection]] = {}
    for kind in KINDS:
        for name, found in read_inspections(lab, kind, names, with_set_aside=True):
            inspections.setdefault(name, []).append(found)
    every = (_run_data(f, runs.get(f), inspections.get(f.path.name, [])) for f in folders)
    left_out = set() if names or with_set_aside else set_aside_runs(lab)
    return [data for data in every if (data.run or data.inspections) and data.name not in left_out]


def read_folder(folder: RunFolder) -> RunData:
    """Unlike `read_run_data`, this raises DamagedError."""
    inspections = [
        read_record(path, kind)
        for kind in KINDS
        for path in sorted(folder.path.glob(f"{kind.FOLDER}/*.json"))
    ]
    return _run_data(folder, folder.read_run() if folder.is_measured else None, inspections)


def _run_data(
    folder: RunFolder, run: Run | None, inspections: Sequence[Scan | HostInspection]
) -> RunData:
    samples = partial(folder.read_samples, run=run) if run else tuple
    # Each lab counts for itself the samples that it stores.
    sent = run and run.model_copy(update={"taken": {}, "on_variant": []})
    return RunData(folder.path.name, sent, samples, RawOutput(folder.path).read, inspections)


def write_folder(folder: Path, data: RunData) -> Counter[Status]:
    """Returns how many samples have each status."""
    statuses: Counter[Status] = Counter()
    taken: Counter[str] = Counter()

    def lines() -> Iterator[str]:
        for sample in data.samples():
            statuses[sample.status] += 1
            if sample.attempt == 1:
                taken[sample.host] += 1
            if sample.raw and (output := data.raw(sample.raw)) is not None:
                _write(folder / sample.raw, [output])
            elif sample.raw:
                sample = sample.model_copy(update={"raw": None})
            yield sample.model_dump_json(exclude_none=True) + "\n"

    if data.run:
        _write(folder / "samples.jsonl", lines())
        run = data.run.model_copy(update={"taken": dict(taken)})
        _write(folder / "run.json", [run.file_text()])
    for inspection in data.inspections:
        name, content = stored_form(inspection)
        _write(folder / inspection.FOLDER / f"{name}.json", [content])
    for inner in (*folder.glob("*/"), folder):
        if inner.is_dir():
            sync_folder(inner)
    return statuses


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(pieces)
        stream.flush()
        os.fsync(stream.fileno())
