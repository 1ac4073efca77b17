"""The runs in a tidy table."""

import unicodedata
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from smmlab.core.units import base_unit
from smmlab.experiment.importer.csv_builds import (
    is_exported,
    move_builds_to_machines,
    without_build,
)
from smmlab.experiment.importer.csv_rows import Row, Table
from smmlab.experiment.importer.csv_values import Numbers, is_absent, read_time, read_truth
from smmlab.experiment.importer.infer_plan import tool_metrics
from smmlab.experiment.importer.reading import Levels, Machine, Reading
from smmlab.experiment.importer.run_builder import ClashError, RunBuilder
from smmlab.results.export.csv_table import NOT_FACTORS
from smmlab.results.machine_kind import looks_like_vm

_MAX_RUNS = _MAX_CELLS = 50_000
_NAMING = ("host", "experiment", "metric", "mode")
MAX_TEXT = 1000
_NOT_VALID = "it was marked as not valid in the imported table"


class RunKey(NamedTuple):
    lab: str
    passed_on: bool  # its hosts are LAB/HOST already, so the table is a third lab's
    label: str
    experiment: str


def read_table_runs(table: Table, left_out: Set[str] = frozenset()) -> dict[RunKey, RunBuilder]:
    reader = _Reader(table, left_out)
    for line, row in table.rows():
        try:
            reader.add(row, line)
        except ClashError as clash:
            cause = f"line {clash.earlier.line} already gives {clash}"
            advice = "give this one another repetition or run"
            raise table.source.error(f"{cause}; {advice}", line) from clash
        except ValueError as error:
            raise table.source.error(error, line) from error
    for key in reader.exported:
        move_builds_to_machines(reader.builders[key])
    return reader.builders


class _Reader:
    def __init__(self, table: Table, left_out: Set[str]) -> None:
        self.builders: dict[RunKey, RunBuilder] = {}
        self.exported: set[RunKey] = set()
        self._numbers = Numbers(table)
        self._cells: dict[Levels, Levels] = {}
        self._counted_cells: set[Levels] = set()
        self._not_factors = {"", *NOT_FACTORS, *left_out}
        self._spellings: dict[tuple[str, str, str], tuple[str, int]] = {}
        self._spelled: set[tuple[str, ...]] = set()

    def add(self, row: Row, line: int) -> None:
        if not (row["time"] or row["valid"]):
            raise ValueError(
                "it has no time and no valid. If it is a row of totals or units, delete it"
            )
        valid = read_truth("valid", row["valid"])
        failed = not valid and is_absent(row["value"])
        for column in ("run", "host", "experiment", *(() if failed else ("metric", "value"))):
            if not row[column]:
                raise ValueError(f"its {column} is empty")
        if max(map(len, row.values())) > MAX_TEXT:
            raise ValueError(f"a field is over the limit of {MAX_TEXT:,} characters")
        lab = row.get("lab", "")
        self._check_spelling(lab, row, line)
        host = (row["host"].removeprefix(f"{lab}/") if lab else "") or row["host"]
        key = RunKey(lab, host != row["host"], row["run"], row["experiment"])
        if key not in self.builders and is_exported(row):
            self.exported.add(key)
        builder = self._builder(key)
        reading = Reading(
            time=read_time(row["time"]),
            host=host,
            machine=_machine(row["platform"], row.get("emulated", "")),
            levels=self._levels(row, key in self.exported),
            repetition=self._numbers.repetition(row["repetition"]),
            valid=valid,
            metrics={} if failed else self._metrics(row, builder),
            line=line,
            reason=None if valid else _NOT_VALID,
        )
        builder.add(reading)

    def _check_spelling(self, lab: str, row: Row, line: int) -> None:
        """`Smm` beside `smm` would be another mode, and nobody would notice."""
        names = [row.get(column, "") for column in _NAMING]
        if (lab, *names) in self._spelled:
            return
        self._spelled.add((lab, *names))
        for column, name in zip(_NAMING, names, strict=True):
            folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            first, at = self._spellings.setdefault((lab, column, folded), (name, line))
            if first != name:
                cause = f"its {column} is {name!r}, but line {at} has {first!r}"
                raise ValueError(f"{cause}. Spell them alike, or give them clearly different names")

    def _metrics(self, row: Row, builder: RunBuilder) -> dict[str, float]:
        metric = row["metric"]
        unit, scale = _unit(metric, row["unit"])
        if builder.units.setdefault(metric, unit) != unit:
            earlier = builder.units[metric]
            raise ValueError(f"{metric} is in {unit!r} here, but in {earlier!r} earlier in its run")
        value = self._numbers.value(row["value"])
        return {metric: value if scale == 1 else self._numbers.value(f"{value * scale:.15e}")}

    def _builder(self, key: RunKey) -> RunBuilder:
        if key not in self.builders:
            if len(self.builders) == _MAX_RUNS:
                raise ValueError(f"the table is over the limit of {_MAX_RUNS:,} runs")
            self.builders[key] = RunBuilder(key.label, key.experiment)
        return self.builders[key]

    def _levels(self, row: Row, exported: bool) -> Levels:
        typed = tuple(
            [pair for pair in row.items() if pair[0] not in self._not_factors and pair[1]]
        )
        if typed not in self._cells:
            self._counted_cells.add(without_build(typed) if exported else typed)
            if len(self._counted_cells) > _MAX_CELLS:
                cause = f"the table is over the limit of {_MAX_CELLS:,} cells"
                raise ValueError(
                    f"{cause}. Each further column is a factor; remove any that is not"
                )
            read = ((name, self._numbers.level(name, text)) for name, text in typed)
            self._cells[typed] = tuple(sorted(read))
        return self._cells[typed]


@cache
def _machine(platform: str, emulated: str) -> Machine:
    virtual = read_truth("emulated", emulated) if emulated else looks_like_vm(platform)
    return Machine(platform, virtual)


@cache
def _unit(metric: str, unit: str) -> tuple[str, float]:
    """One of our own metrics is brought to our unit, since it will be compared with ours."""
    known = tool_metrics().get(metric)
    return base_unit(unit) if known and base_unit(unit)[0] == known.unit else (unit, 1)
