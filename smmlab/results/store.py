"""A run's folder: run.json, samples.jsonl and raw/. Many processes may write to one at once."""

import hashlib
import itertools
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import locked, sync_folder, write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, read_stored
from smmlab.results.clock import recency
from smmlab.results.consistency import check_plan
from smmlab.results.damage import (
    Damage,
    DamagedError,
    collected_damage,
    copy_damage,
    report_damage,
    skipping_damage,
)
from smmlab.results.records import (
    FORMAT,
    Annotation,
    Failure,
    Pilot,
    Plan,
    Record,
    Run,
    Sample,
    Setup,
    first_cause,
)
from smmlab.results.sample_file import SampleFile

LATEST = "latest"
ANNOTATION = "annotation.json"
_STAMP = "%Y%m%dT%H%M%SZ"
Parsed = TypeVar("Parsed")
Versioned = TypeVar("Versioned", bound=Record)
_sound_plans: dict[str, Plan] = {}  # most nights repeat one, which is then checked and held once


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def _run_file(self) -> Path:
        return self.path / "run.json"

    @property
    def _samples_file(self) -> Path:
        return self.path / "samples.jsonl"

    @property
    def is_measured(self) -> bool:
        """False for a folder that holds only scans or audits."""
        return self._run_file.exists() or self._samples_file.exists()

    def read_run(self) -> Run:
        return _read(self._run_file, partial(_parsed_run, self._run_file))

    def read_samples(self, host: str | None = None, run: Run | None = None) -> Iterator[Sample]:
        """The sound ones, in the order taken. Each fits `run`, if that was read beforehand."""
        stored = SampleFile(self._samples_file, run or self.read_run(), self.read_run)
        return stored.samples_of(host) if host else stored.samples()

    def stamp(self) -> str:
        """It changes whenever the plan or the samples are written to, or replaced."""
        found = [path.stat() for path in (self._run_file, self._samples_file) if path.exists()]
        return repr([(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in found])

    def write_run(self, run: Run) -> None:
        with self._writing():
            write_atomically(self._run_file, run.file_text())

    def add_setup(self, setup: Setup) -> str:
        """Returns the id by which samples name this setup."""
        content = json.dumps(setup.model_dump(mode="json"), sort_keys=True)
        name = hashlib.sha256(content.encode()).hexdigest()[:12]
        self._amend(lambda run: {"setups": {**run.setups, name: setup}})
        return name

    def add_failure(self, host: str, reason: str) -> None:
        failure = Failure(time=datetime.now(UTC), host=host, reason=reason)
        self._amend(
            lambda run: {
                "hosts": list(dict.fromkeys([*run.hosts, host])),
                "failures": [*run.failures, failure],
            }
        )

    def replace_failures(self, host: str, reason: str | None) -> None:
        """With None, the host is being measured again, and nothing has stopped it."""
        now = [Failure(time=datetime.now(UTC), host=host, reason=reason)] if reason else []
        self._amend(lambda run: {"failures": [*(f for f in run.failures if f.host != host), *now]})

    def add_pilot(self, host: str, pilot: Pilot) -> None:
        self._amend(lambda run: {"pilots": {**run.pilots, host: pilot}})

    def set_taken(self, host: str, count: int) -> None:
        """Records the count, so that a truncated file is not taken for an interrupted run."""
        self._amend(lambda run: {"taken": {**run.taken, host: count}})

    def set_on_variant(self, host: str, *, is_on: bool) -> None:
        own = [host] if is_on else []
        self._amend(lambda run: {"on_variant": [*(h for h in run.on_variant if h != host), *own]})

    def add_sample(self, sample: Sample, raw_output: str = "") -> None:
        """Durable on return. Raw output goes first, so no sample names a file that is absent."""
        with self._writing():
            if raw_output:
                digest = hashlib.sha256(sample.model_dump_json().encode()).hexdigest()[:12]
                raw = f"raw/{quote(sample.host, safe='')}-{sample.repetition}-{digest}.txt"
                write_atomically(self.path / raw, raw_output)
                sample = sample.model_copy(update={"raw": raw})
            _append_line(self._samples_file, sample.model_dump_json(exclude_none=True).encode())

    def _amend(self, changes: Callable[[Run], dict[str, object]]) -> None:
        with self._writing():
            run = self.read_run()
            write_atomically(self._run_file, run.model_copy(update=changes(run)).file_text())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with locked(self.path / ".lock"):
                yield
        except OSError as error:
            raise LabError(f"cannot store results in {self.path}: {error.strerror}") from error


def read_record(path: Path, model: type[Versioned]) -> Versioned:
    return as_record(_read(path, json.loads), model, str(path))


def read_optional(path: Path, model: type[Versioned]) -> Versioned | None:
    """None if the file is absent, or if it is damaged, which is reported."""
    with skipping_damage():
        return read_record(path, model) if path.exists() else None
    return None


def amend_record(path: Path, empty: Versioned, change: Callable[[Versioned], Versioned]) -> None:
    """A damaged file is refused, since what it held may yet be recovered."""
    with locked(path.with_name(f".{path.name}.lock")):
        held = read_record(path, type(empty)) if path.exists() else empty
        write_atomically(path, change(held).file_text())


def as_record(stored: object, model: type[Versioned], path: str) -> Versioned:
    version = stored.get("format") if isinstance(stored, dict) else None
    if version != FORMAT:
        found = "no format version" if version is None else f"format {version!r:.20}"
        cause = f"has {found}, and this smmlab reads format {FORMAT}"
        raise DamagedError(Damage(Path(path), cause, "upgrade smmlab, or move that run elsewhere"))
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        raise DamagedError(Damage(Path(path), f"is damaged: {first_cause(error)}")) from error


def _read(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        found = read_stored(path, parse, advice="")
    except DamagedFileError as error:
        raise DamagedError(Damage(path, f"is damaged: {error.cause}")) from None
    if found is None:
        raise DamagedError(Damage(path, "is missing"))
    return found


@lru_cache(maxsize=4096)  # one command lists the runs several times
def _parsed_run(path: Path, content: bytes) -> Run:
    stored = json.loads(content)
    as_written = repr(stored.get("plan")) if isinstance(stored, dict) else ""
    if plan := _sound_plans.get(as_written):
        return as_record(stored | {"plan": plan}, Run, str(path))
    run = as_record(stored, Run, str(path))
    try:
        check_plan(run.plan)
    except ValueError as error:
        raise DamagedError(Damage(path, f"is damaged: {error}")) from error
    _sound_plans[as_written] = run.plan
    return run


def folder_name(experiment: str, started: datetime) -> str:
    return f"{started:{_STAMP}}-{experiment}"


def numbered(stem: str) -> Iterator[str]:
    """The names to try until one is free."""
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))


def time_in_name(name: str) -> datetime | None:
    try:
        return datetime.strptime(name.partition("-")[0], _STAMP).replace(tzinfo=UTC)
    except ValueError:
        return None


def new_run_folder(lab: Lab, experiment: str, started: datetime) -> RunFolder:
    try:
        lab.results.mkdir(parents=True, exist_ok=True)
        for name in numbered(folder_name(experiment, started)):
            with suppress(FileExistsError):
                (lab.results / name).mkdir()
                break
        sync_folder(lab.results)
    except OSError as error:
        raise UsageError(f"cannot make a run in {lab.results}: {error.strerror}") from error
    return RunFolder(lab.results / name)


def read_annotations(lab: Lab) -> dict[str, Annotation]:
    """By the folder's name. A damaged one is reported, and its run counts as having none."""
    paths = sorted(lab.results.glob(f"*/{ANNOTATION}"))
    return {p.parent.name: found for p in paths if (found := read_optional(p, Annotation))}


def set_aside_runs(lab: Lab) -> set[str]:
    return {name for name, found in read_annotations(lab).items() if found.set_aside}


def resolve_runs(lab: Lab, names: Sequence[str]) -> list[str]:
    """The ids for these names. Each is an id, `latest`, or a label, which several runs may have."""
    found = ([run_id] if (run_id := as_id(lab, name)) else _named(lab, name) for name in names)
    return list(dict.fromkeys(itertools.chain.from_iterable(found)))


def as_id(lab: Lab, name: str) -> str | None:
    """A shell completes an id as results/ID/. Folders such as report/ hold no run."""
    bare = name.removeprefix("results/").removesuffix("/")
    path = lab.results / bare
    with suppress(OSError):  # a label may be too long for a file's name
        if RunFolder(path).is_measured or (time_in_name(bare) and path.is_dir()):
            return bare if path.name == bare else None
    return None


def _named(lab: Lab, name: str) -> list[str]:
    with collected_damage() as damage:
        runs, annotations = read_runs(lab, with_set_aside=True), read_annotations(lab)
    # The runs that it stands for, by who gave them the name.
    meanings: dict[object, list[str]] = defaultdict(list)
    for folder, run in runs:
        if run.label == name:
            meanings[run.foreign, run.foreign and run.lab].append(folder.path.name)
    copies = {each.path.name for each in damage}
    for run_id, annotation in annotations.items():
        if name and annotation.label == name and run_id not in copies:
            meanings["user"].append(run_id)
    if name == LATEST or not meanings:
        report_damage(*damage)  # one of these may be meant
    if name == LATEST and (newest := _latest(lab)):
        meanings[LATEST].append(newest)
    distinct = {frozenset(run_ids) for run_ids in meanings.values()}
    if len(distinct) > 1:
        raise _ambiguous(name, sorted(frozenset().union(*distinct)))
    return next(iter(meanings.values()), [name])


def _latest(lab: Lab) -> str | None:
    """Another lab's run counts only if this lab has none."""
    runs = sorted(read_runs(lab), key=lambda pair: not pair[1].foreign)
    return runs[-1][0].path.name if runs else None


def run_folder(lab: Lab, name: str) -> RunFolder:
    run_id, *others = resolve_runs(lab, [name])
    if others:
        raise _ambiguous(name, [run_id, *others])
    return _measured_folder(lab, run_id)


INSPECTION_FOLDERS = ("scans", "audits", "attestations", "integrity-checks")


def _measured_folder(lab: Lab, run_id: str) -> RunFolder:
    path = lab.results / run_id
    if path.name == run_id and RunFolder(path).is_measured:
        return RunFolder(path)
    kinds = [name for name in INSPECTION_FOLDERS if any(path.glob(f"{name}/*.json"))]
    if path.name == run_id and kinds:
        raise UsageError(
            f"{run_id} holds {' and '.join(kinds)}, but no samples. `smmlab report` shows them, "
            f"and `smmlab export --bundle {run_id} > FILE.zip` exports them"
        )
    raise _no_such_run(lab, run_id)


def result_folders(lab: Lab, run_ids: Sequence[str] = ()) -> list[RunFolder]:
    """The named folders or all, those that are set aside or have only inspections included."""
    held = [*_measured_files(lab), *lab.results.glob("*Z-*/*/*.json")]
    known = {path.relative_to(lab.results).parts[0] for path in held}
    run_ids = resolve_runs(lab, run_ids)
    if unknown := [run_id for run_id in run_ids if run_id not in known]:
        raise _no_such_run(lab, unknown[0])
    return [RunFolder(lab.results / name) for name in dict.fromkeys(run_ids or sorted(known))]


def read_runs(
    lab: Lab, run_ids: Sequence[str] = (), *, with_set_aside: bool = False
) -> list[tuple[RunFolder, Run]]:
    """The named runs, or all that are not set aside, oldest first.

    Damaged ones and copies are reported.
    """
    folders = [_measured_folder(lab, run_id) for run_id in resolve_runs(lab, run_ids)]
    folders = folders or [RunFolder(p) for p in sorted({f.parent for f in _measured_files(lab)})]
    readable = []
    for folder in folders:
        with skipping_damage():
            readable.append((folder, folder.read_run()))
    runs: dict[object, tuple[RunFolder, Run]] = {}
    for folder, run in sorted(readable, key=lambda pair: pair[0].path.name != pair[1].id):
        original, _ = runs.setdefault((run.id, run.started, run.seed), (folder, run))
        if original != folder:
            report_damage(copy_damage(folder.path, original.path))
    left_out = set() if run_ids or with_set_aside else set_aside_runs(lab)
    kept = [(folder, run) for folder, run in runs.values() if folder.path.name not in left_out]
    return sorted(kept, key=lambda pair: (recency(pair[1].started), pair[1].id))


def _measured_files(lab: Lab) -> list[Path]:
    return [*lab.results.glob("*/run.json"), *lab.results.glob("*/samples.jsonl")]


def _no_such_run(lab: Lab, run_id: str) -> UsageError:
    return UsageError(f"there is no run {run_id!r}: `smmlab runs` lists those in {lab.results}")


def _ambiguous(label: str, run_ids: Sequence[str]) -> UsageError:
    return UsageError(f"several runs are called {label!r}; name one of {', '.join(run_ids)}")


def _append_line(path: Path, line: bytes) -> None:
    with path.open("a+b") as stream:
        size = stream.tell()
        torn = size > 0 and os.pread(stream.fileno(), 1, size - 1) != b"\n"
        stream.write((b"\n" if torn else b"") + line + b"\n")
        stream.flush()
        os.fsync(stream.fileno())
    if size == 0:
        sync_folder(path.parent)
