"""A run's folder: run.json, samples.jsonl and raw/. Many processes may write to one at once."""

import hashlib
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from smmlab.errors import LabError, UsageError
from smmlab.files import locked, sync_folder, write_atomically
from smmlab.places import Lab
from smmlab.results.records import FORMAT, Failure, Pilot, Record, Run, Sample, Setup

_STAMP = "%Y%m%dT%H%M%SZ"
Versioned = TypeVar("Versioned", bound=Record)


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
    def has_plan(self) -> bool:
        """False for a folder that holds only scans or audits."""
        return self._run_file.is_file()

    def read_run(self) -> Run:
        return read_record(self._run_file, Run)

    def read_samples(self, host: str | None = None) -> Iterator[Sample]:
        """In the order taken. A line that a crash cut short is passed over: it shows as missing."""
        if not self._samples_file.exists():
            return
        name = json.dumps(host, ensure_ascii=False).encode() if host else b""
        with self._samples_file.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if name not in line:
                    continue
                try:
                    if host in (None, (sample := Sample.model_validate_json(line)).host):
                        yield sample
                except ValidationError as error:
                    if error.errors()[0]["type"] != "json_invalid":
                        place = f"{self._samples_file}, line {number}"
                        raise UsageError(f"{place} is damaged: {first_cause(error)}") from error

    def write_run(self, run: Run) -> None:
        with self._writing():
            self._replace_run(run)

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
            self._replace_run(run.model_copy(update=changes(run)))

    def _replace_run(self, run: Run) -> None:
        write_atomically(self._run_file, run.model_dump_json(indent=2) + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with locked(self.path / ".lock"):
                yield
        except OSError as error:
            raise LabError(f"cannot store results in {self.path}: {error.strerror}") from error


def read_record(path: Path, model: type[Versioned]) -> Versioned:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {error}") from error
    return as_record(stored, model, str(path))


def as_record(stored: object, model: type[Versioned], path: str) -> Versioned:
    version = stored.get("format") if isinstance(stored, dict) else None
    if version != FORMAT:
        found = "no format version" if version is None else f"format {version!r}"
        raise UsageError(
            f"{path} has {found}, and this smmlab reads format {FORMAT}. "
            "Upgrade smmlab, or move that run elsewhere"
        )
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged: {first_cause(error)}") from error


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
    names = numbered(folder_name(experiment, started))
    try:
        lab.results.mkdir(parents=True, exist_ok=True)
        path = next(lab.results / name for name in names if _claim(lab.results / name))
        sync_folder(lab.results)
    except OSError as error:
        raise UsageError(f"cannot make a run in {lab.results}: {error.strerror}") from error
    return RunFolder(path)


def resolve_runs(lab: Lab, names: Sequence[str]) -> list[str]:
    """Each name is a run's id, or else the label of imported runs: one for each experiment."""
    ids = {path.name for path in lab.results.glob("*")} if names else set()
    runs = [] if ids.issuperset(names) else [run for _, run in read_runs(lab)]
    found: list[str] = []
    for name in names:
        labelled = [run for run in runs if run.label == name and name not in ids]
        if len({(run.foreign, run.foreign and run.lab) for run in labelled}) > 1:
            raise _ambiguous(name, [run.id for run in labelled])
        found += [run.id for run in labelled] or [name]
    return list(dict.fromkeys(found))


def run_folder(lab: Lab, name: str) -> RunFolder:
    run_id, *others = resolve_runs(lab, [name])
    if others:
        raise _ambiguous(name, [run_id, *others])
    return _measured_folder(lab, run_id)


def _measured_folder(lab: Lab, run_id: str) -> RunFolder:
    path = lab.results / run_id
    if path.name != run_id or not (path / "run.json").is_file():
        raise _no_such_run(lab, run_id)
    return RunFolder(path)


def result_folders(lab: Lab, run_ids: Sequence[str] = ()) -> list[RunFolder]:
    """The named folders or all, those with only scans or audits included."""
    held = [*lab.results.glob("*/run.json"), *lab.results.glob("*Z-*/*/*.json")]
    known = {path.relative_to(lab.results).parts[0] for path in held}
    run_ids = resolve_runs(lab, run_ids)
    if unknown := [run_id for run_id in run_ids if run_id not in known]:
        raise _no_such_run(lab, unknown[0])
    return [RunFolder(lab.results / name) for name in dict.fromkeys(run_ids or sorted(known))]


def started_at(folder: RunFolder) -> datetime:
    if started := time_in_name(folder.path.name):
        return started
    raise UsageError(f"the name of {folder.path} does not start with its time")


def read_runs(lab: Lab, run_ids: Sequence[str] = ()) -> list[tuple[RunFolder, Run]]:
    """The named runs, or all of them, oldest first."""
    folders = [_measured_folder(lab, run_id) for run_id in resolve_runs(lab, run_ids)] or [
        RunFolder(path.parent) for path in lab.results.glob("*/run.json")
    ]
    runs = [(folder, folder.read_run()) for folder in folders]
    return sorted(runs, key=lambda pair: (pair[1].started, pair[1].id))


def _no_such_run(lab: Lab, run_id: str) -> UsageError:
    return UsageError(f"there is no run {run_id!r}: runs are the folders in {lab.results}")


def _ambiguous(label: str, run_ids: Sequence[str]) -> UsageError:
    return UsageError(f"several runs are labelled {label!r}; name one of {', '.join(run_ids)}")


def _claim(path: Path) -> bool:
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True


def _append_line(path: Path, line: bytes) -> None:
    with path.open("a+b") as stream:
        size = stream.tell()
        torn = size > 0 and os.pread(stream.fileno(), 1, size - 1) != b"\n"
        stream.write((b"\n" if torn else b"") + line + b"\n")
        stream.flush()
        os.fsync(stream.fileno())
    if size == 0:
        sync_folder(path.parent)


def first_cause(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
