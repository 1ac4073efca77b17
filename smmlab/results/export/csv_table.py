"""The tidy table that `export` writes: a row for each value."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from functools import cache
from itertools import islice
from typing import IO

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.outgoing.levels import outgoing_cell
from smmlab.results.records import BUILD_COLUMNS, NO_TOOL, CellKey, Run, Sample
from smmlab.results.store import RunFolder, read_runs

FIXED_COLUMNS = (
    *("run", "time", "host", "platform", "experiment", "repetition"),
    *("metric", "value", "unit", "valid", "mode", "size"),
)
TRAILING_COLUMNS = ("lab", "emulated")
NOT_FACTORS = {*FIXED_COLUMNS, *TRAILING_COLUMNS} - {"mode", "size"}
# The apostrophe is guarded too, so that a reader can always take exactly one off.
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_SAMPLES_AT_ONCE = 200
# The samples of a run that share a setup, validity and cell.
Group = tuple[str, bool, CellKey]


def export_csv(lab: Lab, stream: IO[str], runs: Sequence[str] = ()) -> None:
    """Write the named runs, or all of them, oldest first."""
    stored = exported_runs(lab, runs)
    columns = columns_of(run for _, run in stored)
    stream.write(_fields(columns) + "\n")
    for folder, run in stored:
        lines = _lines(lab, run, folder.read_samples(run=run), columns)
        while batch := list(islice(lines, _SAMPLES_AT_ONCE)):
            stream.write("".join(batch))


def _lines(lab: Lab, run: Run, samples: Iterable[Sample], columns: Sequence[str]) -> Iterator[str]:
    """Each sample's rows. What many rows share is spelled once, as there are millions."""
    label = _fields([run.label])

    @cache
    def around(group: Group) -> tuple[str, str]:
        shared = group_columns(lab, run, group)
        before = (shared[name] for name in ("host", "platform", "experiment"))
        after = (shared.get(name, "") for name in columns[columns.index("valid") :])
        return _fields(before), _fields(after)

    @cache
    def named(metrics: tuple[str, ...]) -> list[tuple[str, str]]:
        return [(_fields([name]), _fields([run.plan.metric(name).unit])) for name in metrics]

    for sample in samples:
        before, after = around(group_of(sample))
        time = sample.time.astimezone(UTC).isoformat()[:19]
        start = f"{label},{time}Z,{before},{sample.repetition}"
        values = zip(named(tuple(sample.metrics)), map(repr, sample.metrics.values()), strict=True)
        rows = [
            f"{start},{name},{value.removesuffix('.0')},{unit},{after}\n"
            for (name, unit), value in values
        ]
        yield "".join(rows)


def _fields(values: Iterable[object]) -> str:
    stream = io.StringIO()
    # With one more, since a lone empty field would be quoted.
    csv.writer(stream, lineterminator="\n").writerow([*map(spelled, values), ""])
    return stream.getvalue().removesuffix(",\n")


def exported_runs(lab: Lab, names: Sequence[str]) -> list[tuple[RunFolder, Run]]:
    stored = read_runs(lab, names)
    if names and not stored:
        raise UsageError(f"nothing can be read of {', '.join(names)}")
    return stored


def columns_of(runs: Iterable[Run]) -> list[str]:
    factors = set(BUILD_COLUMNS)
    for run in runs:
        plan = run.plan
        factors.update(factor.name for factor in plan.factors)
        # What came in as a column goes out as one.
        factors.update(name for name in plan.fixed if name == "tls" or plan.tool == NO_TOOL)
        factors.update(name for setup in run.setups.values() for name in setup.columns)
    further = sorted(factors.difference(FIXED_COLUMNS, TRAILING_COLUMNS))
    return [*FIXED_COLUMNS, *further, *TRAILING_COLUMNS]


def group_of(sample: Sample) -> Group:
    return sample.setup, sample.status == "valid", tuple(sample.factors.items())


def group_columns(lab: Lab, run: Run, group: Group) -> dict[str, object]:
    """The columns that a group's rows share: all but time, repetition, metric, value and unit."""
    name, valid, cell = group
    setup = run.setups[name]
    return {
        **{name: value or "" for name, value in run.build_columns(setup).items()},
        **setup.columns,
        **outgoing_cell(run.plan, run.plan.whole(dict(cell))),
        "run": run.label,
        "host": setup.host,
        "platform": setup.platform,
        "experiment": run.plan.experiment,
        "valid": valid,
        "lab": run.lab if run.foreign else lab.name,
        "emulated": setup.emulated,
    }


def unguarded(text: str) -> str:
    """Removes the apostrophe that the export put in front of a formula."""
    guarded = text.startswith("'") and text[1:].lstrip().startswith(_FORMULA_STARTS)
    return text[1:] if guarded else text


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        text = value.replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return str(value).removesuffix(".0")
