"""The runs in a tidy table."""

import unicodedata
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from smmlab.core.units import base_unit
from smmlab.experiment.importer.csv_rows import Row, Table
from smmlab.experiment.importer.csv_values import Numbers, is_absent, read_time, read_truth
from smmlab.experiment.importer.infer_plan import MAX_CELLS, tool_metrics
from smmlab.experiment.importer.run_builder import (
    ClashError,
    Levels,
    Machine,
    Reading,
    RunBuilder,
    looks_emulated,
)
from smmlab.results.export.csv_table import FIXED_COLUMNS, TRAILING_COLUMNS

_MAX_RUNS = 50_000
_NAMING = ("host", "experiment", "metric", "mode")
MAX_TEXT = 1000
NOT_FACTORS = {"", *FIXED_COLUMNS, *TRAILING_COLUMNS} - {"mode", "size"}


class Heading(NamedTuple):
    lab: str
    passed_on: bool  # its hosts are LAB/HOST already, so the table is a third lab's
    label: str
    experiment: str


def read_table_runs(table: Table, passed_over: Set[str] = frozenset()) -> dict[Heading, RunBuilder]:
    reader = _Reader(table, passed_over)
    for line, row in table.rows():
        try:
            reader.add(row, line)
        except ClashError as clash:
            cause = f"line {clash.earlier.line} already gives {clash}"
            advice = "give this one another repetition or run"
            raise table.source.error(f"{cause}; {advice}", line) from clash
        except ValueError as error:
            raise table.source.error(error, line) from error
    return reader.builders


class _Reader:
    def __init__(self, table: Table, passed_over: Set[str]) -> None:
        self.builders: dict[Heading, RunBuilder] = {}
        self._numbers = Numbers(table)
        self._cells: dict[Levels, Levels] = {}
        self._not_factors = NOT_FACTORS | passed_over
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
        builder = self._builder(Heading(lab, host != row["host"], row["run"], row["experiment"]))
        reading = Reading(
            time=read_time(row["time"]),
            host=host,
            machine=_machine(row["platform"], row.get("emulated", "")),
            levels=self._levels(row),
            repetition=self._numbers.repetition(row["repetition"]),
            valid=valid,
            metrics={} if failed else self._metrics(row, builder),
            line=line,
        )
        builder.absorb(reading)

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

    def _builder(self, heading: Heading) -> RunBuilder:
        if heading not in self.builders:
            if len(self.builders) == _MAX_RUNS:
                raise ValueError(f"the table is over the limit of {_MAX_RUNS:,} runs")
            self.builders[heading] = RunBuilder(heading.label, heading.experiment)
        return self.builders[heading]

    def _levels(self, row: Row) -> Levels:
        typed = tuple(
            [pair for pair in row.items() if pair[0] not in self._not_factors and pair[1]]
        )
        if typed not in self._cells:
            if len(self._cells) == MAX_CELLS:
                cause = f"the table is over the limit of {MAX_CELLS:,} cells"
                raise ValueError(
                    f"{cause}. Each further column is a factor; remove any that is not"
                )
            read = ((name, self._numbers.level(name, text)) for name, text in typed)
            self._cells[typed] = tuple(sorted(read))
        return self._cells[typed]


@cache
def _machine(platform: str, emulated: str) -> Machine:
    stated = read_truth("emulated", emulated) if emulated else None
    return Machine(platform, looks_emulated(platform) if stated is None else stated)


@cache
def _unit(metric: str, unit: str) -> tuple[str, float]:
    """One of our own metrics is brought to our unit, since it will be compared with ours."""
    known = tool_metrics().get(metric)
    return base_unit(unit) if known and base_unit(unit)[0] == known.unit else (unit, 1)
