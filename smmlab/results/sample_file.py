"""Reading samples.jsonl: every sample that is sound, and a report of whatever is not."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import ValidationError

from smmlab.results.consistency import SampleFit
from smmlab.results.damage import Damage, report_damage
from smmlab.results.labels import counted
from smmlab.results.records import Run, Sample, first_cause

_FIX = "restore it from a backup, or take the lost samples again with `smmlab run --resume`"
_CUT = "it is cut short"
_BUFFER_BYTES = 1 << 16


class SampleFile:
    """Use it only once. `current_run` reads run.json again, as a run may still be going on."""

    def __init__(self, path: Path, run: Run, current_run: Callable[[], Run]) -> None:
        self._path, self._run, self._current_run = path, run, current_run
        self._fit = SampleFit(run)
        self._faults: dict[int, str] = {}  # by line
        self._first_attempts: Counter[str] = Counter()
        self._seen: set[int] = set()  # hashes, as a file may be large

    def samples(self) -> Iterator[Sample]:
        for sample in self._read(b""):
            if sample.attempt == 1:
                self._first_attempts[sample.host] += 1
            yield sample
        if causes := [*self._bad_lines(), *self._shortfall()]:
            report_damage(Damage(self._path, f"is damaged: {'; '.join(causes)}", _FIX))

    def samples_of(self, host: str) -> Iterator[Sample]:
        """Other hosts' lines are not parsed, so this cannot judge the file and reports nothing."""
        name = json.dumps(host, ensure_ascii=False).encode()
        return (sample for sample in self._read(name) if sample.host == host)

    def _read(self, wanted: bytes) -> Iterator[Sample]:
        number = 0
        try:
            with self._path.open("rb", _BUFFER_BYTES) as stream:
                for number, line in enumerate(stream, 1):
                    if wanted in line and not line.isspace():
                        yield from self._in_line(number, line)
        except FileNotFoundError:
            return
        except OSError as error:
            self._faults[number + 1] = f"it and the rest cannot be read: {error.strerror}"

    def _in_line(self, number: int, line: bytes) -> Iterator[Sample]:
        line = line.rstrip()
        pieces = [line]
        if 0 in line:
            self._faults[number] = "it holds a block of zeros"
            pieces = list(filter(None, line.split(b"\0")))
        for piece in pieces:
            if hash(piece) in self._seen:
                self._faults.setdefault(number, "it repeats an earlier line")
                continue
            try:
                sample = Sample.model_validate_json(piece)
                self._fit.check(sample)
            except ValidationError as error:
                is_cut = "Invalid JSON: EOF" in first_cause(error)
                self._faults.setdefault(number, _CUT if is_cut else first_cause(error))
            except ValueError as error:
                if not self._began_since(sample):
                    self._faults.setdefault(number, str(error))
            else:
                self._seen.add(hash(piece))
                yield sample

    def _began_since(self, sample: Sample) -> bool:
        """Whether its setup was added after the run was read."""
        return sample.setup not in self._run.setups and sample.setup in self._current_run().setups

    def _bad_lines(self) -> Iterator[str]:
        run = self._run
        planned = {host: len(run.plan.cells) * run.repetitions_on(host) for host in run.hosts}
        is_whole = not Counter(planned) - self._first_attempts
        # A crash cuts a line short. Once the run has been resumed, nothing is lost by that.
        faults = {n: why for n, why in self._faults.items() if why != _CUT or not is_whole}
        if faults:
            number, why = next(iter(faults.items()))
            others = f" and {len(faults) - 1} more" if len(faults) > 1 else ""
            yield f"line {number}{others} cannot be used ({why})"

    def _shortfall(self) -> Iterator[str]:
        taken = Counter(self._run.taken)
        if lost := (taken - self._first_attempts).total():
            yield f"it has lost {lost} of its {counted(taken.total(), 'sample')}"
        elif not self._run.imported and self._path.is_file() and not self._path.stat().st_size:
            yield "it is empty"
