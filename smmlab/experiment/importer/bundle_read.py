"""Reading a bundle. Nothing is extracted: its members are parsed, checked and written anew."""

import json
import stat
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pydantic import JsonValue

from smmlab.core.errors import UsageError
from smmlab.core.text import escape_controls
from smmlab.experiment.importer.bundle_checks import SampleChecker, check_inspection, check_run
from smmlab.experiment.importer.input_file import MAX_LINE, InputFile
from smmlab.results.export.bundle_format import MANIFEST, MEMBER, Manifest, excess
from smmlab.results.inspections import HostInspection
from smmlab.results.records import Run, Sample, first_cause
from smmlab.results.run_data import KINDS, RunData, is_run_id
from smmlab.results.scans import Scan
from smmlab.results.store import Versioned, as_record

_DAMAGE = (
    *(ValueError, RecursionError, EOFError, NotImplementedError, OSError),
    *(zipfile.BadZipFile, zlib.error),
)
_ENCRYPTED = 1
_lines_of_text = partial(escape_controls, keep="\n\t")


def is_bundle(source: InputFile) -> bool:
    return source.start() in (b"PK\3\4", b"PK\5\6")


@contextmanager
def open_bundle(source: InputFile) -> Iterator[tuple[Manifest, list[RunData]]]:
    if cause := excess(source.path.stat().st_size, []):
        raise source.error(cause)
    try:
        archive = zipfile.ZipFile(source.path)
    except _DAMAGE as error:
        raise source.error(f"this bundle is cut short or damaged: {error}") from error
    with archive:
        yield _Bundle(source, archive).read()


class _Bundle:
    def __init__(self, source: InputFile, archive: zipfile.ZipFile) -> None:
        self._source, self._archive = source, archive
        self._names = set(archive.namelist())

    def read(self) -> tuple[Manifest, list[RunData]]:
        if MANIFEST not in self._names:
            advice = "If it is a workbook, save it as CSV"
            raise self._source.error(f"this is no bundle: it has no {MANIFEST}. {advice}")
        entries = self._archive.infolist()
        if cause := excess(0, [(entry.filename, entry.file_size) for entry in entries]):
            raise self._source.error(cause)
        if len(entries) != len(self._names):
            raise self._source.error("it holds two files of one name")
        for entry in entries:
            self._require_plain_file(entry)
        manifest = self._record(MANIFEST, Manifest, _check_manifest)
        inspections: dict[str, list[Scan | HostInspection]] = defaultdict(list)
        kinds = {kind.FOLDER: kind for kind in KINDS}
        for name in (e.filename for e in entries if e.filename != MANIFEST and not e.is_dir()):
            member = MEMBER.fullmatch(name)
            if member is None or member["run"] not in manifest.runs:
                raise self._source.error(f"{name[:200]!r} has no place in a bundle")
            if member["kind"]:
                found = self._record(name, kinds[member["kind"]], check_inspection)
                inspections[member["run"]].append(found.model_copy(update={"imported": None}))
        return manifest, [self._run_data(name, inspections[name]) for name in manifest.runs]

    def _require_plain_file(self, entry: zipfile.ZipInfo) -> None:
        # Python does not bound what the other methods of compression unpack.
        usual = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        kind = stat.S_IFMT(entry.external_attr >> 16)
        if not usual or entry.flag_bits & _ENCRYPTED or kind not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise self._source.error(f"{entry.filename[:200]!r} is not a plain, deflated file")

    def _run_data(self, name: str, inspections: list[Scan | HostInspection]) -> RunData:
        folder = f"runs/{name}"
        if inspections and not {f"{folder}/run.json", f"{folder}/samples.jsonl"} & self._names:
            return RunData(name, None, tuple, lambda _: None, inspections)
        run = self._record(f"{folder}/run.json", Run, check_run)
        return RunData(
            name,
            run.model_copy(update={"imported": None}),
            partial(self._samples, folder, run),
            partial(self._raw, folder),
            inspections,
        )

    def _record(
        self, name: str, model: type[Versioned], check: Callable[[Versioned], None]
    ) -> Versioned:
        with self._reading(name):
            content = _escaped(json.loads(self._read(name)))
            record = as_record(content, model, f"{self._source.name}: {name}")
            check(record)
            # What cannot be read back must not be stored.
            return model.model_validate_json(record.model_dump_json())

    def _samples(self, folder: str, run: Run) -> Iterator[Sample]:
        name, checker, number = f"{folder}/samples.jsonl", SampleChecker(run), 0
        outputs: set[str] = set()
        with self._reading(name), self._archive.open(name) as stream:
            while line := stream.readline(MAX_LINE + 1):
                number += 1
                try:
                    if len(line) > MAX_LINE:
                        raise ValueError(f"it is over the limit of {MAX_LINE >> 20} MiB")
                    if not line.isascii() or b"\\" in line or b"\x7f" in line:
                        line = json.dumps(_escaped(json.loads(line))).encode()
                    sample = Sample.model_validate_json(line)
                    checker.check(sample)
                    if sample.raw:
                        _check_raw(f"{folder}/{sample.raw}", outputs)
                except ValueError as error:
                    raise self._error(f"{name}, line {number}", error) from error
                yield sample

    def _raw(self, folder: str, name: str) -> str | None:
        if (path := f"{folder}/{name}") not in self._names:
            return None
        with self._reading(path):
            return _lines_of_text(self._read(path).decode(errors="replace"))

    def _read(self, name: str) -> bytes:
        """No more than it claims to hold, which is what the limits were checked against."""
        with self._archive.open(name) as stream:
            return stream.read(self._archive.getinfo(name).file_size + 1)

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        if name not in self._names:
            raise self._source.error(f"it lacks {name}")
        try:
            yield
        except _DAMAGE as error:
            raise self._error(name, error) from error

    def _error(self, place: str, error: Exception) -> UsageError:
        return self._source.error(f"{place} is damaged: {first_cause(error)}")


def _escaped(value: JsonValue) -> JsonValue:
    """With the control codes in every string spelled out, keys included."""
    if isinstance(value, list):
        return [_escaped(each) for each in value]
    if isinstance(value, dict):
        return {_lines_of_text(key): _escaped(each) for key, each in value.items()}
    return _lines_of_text(value) if isinstance(value, str) else value


def _check_manifest(manifest: Manifest) -> None:
    if odd := [name for name in manifest.runs if not is_run_id(name)]:
        raise ValueError(f"{odd[0][:100]!r} is not the id of a run")


def _check_raw(path: str, earlier: set[str]) -> None:
    member = MEMBER.fullmatch(path)
    if member is None or not path.endswith(".txt") or path in earlier:
        raise ValueError("its raw output is not a file of its own under raw/")
    earlier.add(path)
