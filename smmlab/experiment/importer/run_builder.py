"""Putting a run together from imported values, each of which counts once."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

from pydantic import JsonValue

from smmlab import __version__
from smmlab.core.text import escape_controls
from smmlab.experiment.importer.infer_plan import infer_plan, known_plan
from smmlab.experiment.importer.reading import (
    Levels,
    Machine,
    Reading,
    levels_of,
    same_values,
    values_agree,
)
from smmlab.experiment.importer.staging import Staging
from smmlab.measure.levels import TEXT
from smmlab.results.outgoing.levels import outgoing_cell
from smmlab.results.records import DEFAULT_VARIANT, CellKey, Imported, Run, Sample, Setup, cell_key
from smmlab.results.run_data import RunData, is_run_id
from smmlab.results.store import folder_name

Slot = tuple[str, Levels, int]
_RESAVED_TIME = timedelta(minutes=1)  # a spreadsheet may save a time without its seconds


class ClashError(ValueError):
    """Two readings claim to be the same sample."""

    def __init__(self, earlier: Reading, later: Reading) -> None:
        cell = "".join(f", {name} {level}" for name, level in later.levels)
        super().__init__(f"repetition {later.repetition} of {later.host}{cell}")
        self.earlier = earlier


@dataclass
class RunBuilder:
    label: str
    experiment: str
    imported: Imported | None = None
    owner: str | None = None  # the other lab whose run it is
    stored: RunData | None = None  # the run that it extends, and will replace
    units: dict[str, str] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    raw_outputs: dict[str, str] = field(default_factory=dict)
    descriptive: set[str] = field(default_factory=set)  # names in its levels that are no factors
    _valid: dict[Slot, Reading] = field(default_factory=dict)
    _invalid: dict[Slot, list[Reading]] = field(default_factory=dict)

    @classmethod
    def extending(cls, stored: RunData, *, as_exported: bool = False) -> "RunBuilder":
        """With `as_exported`, levels that may not leave the lab read as they do in an export."""
        run = stored.run
        assert run is not None
        builder = cls(stored.label, run.plan.experiment, stored.imported, stored.owner, stored)
        builder.descriptive = {name for setup in run.setups.values() for name in setup.columns}
        machines = {name: _machine(run, setup) for name, setup in run.setups.items()}

        @cache
        def levels(key: CellKey, setup: str) -> Levels:
            cell = run.plan.whole(dict(key))
            shown = outgoing_cell(run.plan, cell) if as_exported else cell
            return levels_of({**run.setups[setup].columns, **shown})

        for sample in stored.samples():
            for metric in sample.metrics:
                if metric not in builder.units:
                    builder.units[metric] = escape_controls(run.plan.metric(metric).unit)
            reading = Reading(
                time=sample.time,
                host=stored.bare(sample.host),
                machine=machines[sample.setup],
                levels=levels(cell_key(sample.factors), sample.setup),
                repetition=sample.repetition,
                valid=sample.status == "valid",
                metrics=sample.metrics,
                reason=sample.reason,
                evidence=sample.evidence or None,
                raw=sample.raw,
            )
            builder._append(reading)
        return builder

    def add(self, reading: Reading, *, resaved: bool = False) -> bool:
        """Returns whether any of it is new. `resaved` if it may be a copy of a stored one."""
        held = self._counterpart(reading, resaved)
        if held is None:
            self._append(reading)
            return True
        new = {name: value for name, value in reading.metrics.items() if name not in held.metrics}
        held.metrics = held.metrics | new
        return bool(new)

    def replace_readings(self, readings: Iterable[Reading]) -> None:
        self.readings, self._valid, self._invalid = [], {}, {}
        for reading in readings:
            self._append(reading)

    def _append(self, reading: Reading) -> None:
        self.readings.append(reading)
        if reading.valid:
            self._valid[reading.slot] = reading
        else:
            self._invalid.setdefault(reading.slot, []).append(reading)

    def _counterpart(self, reading: Reading, resaved: bool) -> Reading | None:
        """The reading that this one is a further row of, or a copy of."""
        valid, failed = self._valid.get(reading.slot), self._invalid.get(reading.slot, [])
        if reading.valid and valid:
            again = valid.time != reading.time and valid.metrics.keys() & reading.metrics.keys()
            if not values_agree(valid.metrics, reading.metrics) or (again and not resaved):
                raise ClashError(valid, reading)
            return valid
        slack = _RESAVED_TIME if resaved else timedelta(0)
        for held in filter(None, (*reversed(failed), valid)):
            if abs(held.time - reading.time) <= slack and values_agree(
                held.metrics, reading.metrics
            ):
                if held.valid == reading.valid:
                    return held
                if resaved and held.line is None and same_values(held.metrics, reading.metrics):
                    raise ClashError(held, reading)
        return None

    def cells(self) -> list[Levels]:
        return list(dict.fromkeys(reading.levels for reading in self.readings))

    def names(self) -> set[str]:
        """The names of its factors and descriptive columns."""
        return {name for cell in self.cells() for name, _ in cell}

    def varied(self) -> set[str]:
        """The names that have more than one level on some host."""
        first: dict[str, Levels] = {}
        return {
            name
            for host, cell in {reading.host_cell for reading in self.readings}
            for name, _ in set(cell).symmetric_difference(first.setdefault(host, cell))
        }

    def adopt_constants(self, other: "RunBuilder") -> None:
        """Two exports of one run may differ in the columns that have one value for each host."""
        names = self.names()
        by_host: dict[str, set[tuple[str, str]]] = {}
        for host, cell in {reading.host_cell for reading in other.readings}:
            lacking = {pair for pair in cell if pair[0] not in names}
            by_host[host] = by_host.get(host, lacking) & lacking
        if not any(by_host.values()):
            return
        of_all = set.intersection(*by_host.values())

        @cache
        def completed(host: str, cell: Levels) -> Levels:
            return tuple(sorted([*cell, *by_host.get(host, of_all)]))

        for reading in self.readings:
            reading.levels = completed(*reading.host_cell)
        self.replace_readings(self.readings)

    def _change_levels(self, cells: Mapping[Levels, Levels]) -> None:
        for reading in self.readings:
            reading.levels = cells[reading.levels]
        self.replace_readings(self.readings)

    def stage(self, staging: Staging) -> None:
        """Infers the plan, and hands the finished run to `staging`."""
        commit = self._own_commit()
        setups = self._take_setups(commit)
        ids = {key: _setup_id(setup) for key, setup in setups.items()}
        taken = Counter(reading.host_cell for reading, attempt in self._attempts() if attempt == 1)
        known = known_plan(staging.lab, self.experiment)
        plan, cells = infer_plan(
            self.experiment, self.cells(), max(taken.values()), self.units, known
        )
        if self.imported and self.imported.source == "h2load":
            plan = plan.model_copy(update={"paired": False})
        started = min(reading.time for reading in self.readings)
        slug = re.sub(r"[^\w.-]+", "-", self.experiment)[:50]
        stem = self.label if is_run_id(self.label) else folder_name(slug, started)
        run = Run(
            id=self.stored.name if self.stored else staging.free_name(stem),
            started=started,
            lab=self.owner or staging.lab.name,
            smmlab=__version__,
            commit=commit,
            seed=0,
            hosts=list(dict.fromkeys(setup.host for setup in setups.values())),
            plan=plan,
            setups={ids[key]: setup for key, setup in setups.items()},
            imported=self.imported,
        )

        def samples() -> Iterator[Sample]:
            for reading, attempt in self._attempts():
                yield Sample(
                    time=reading.time,
                    host=setups[reading.host, reading.machine].host,
                    setup=ids[reading.host, reading.machine],
                    repetition=reading.repetition,
                    attempt=attempt,
                    factors=cells[reading.levels],
                    status="valid" if reading.valid else "invalid",
                    reason=reading.reason,
                    metrics=reading.metrics,
                    evidence=reading.evidence or {},
                    raw=reading.raw,
                )

        def raw(name: str) -> str | None:
            return self.raw_outputs.get(name) or (self.stored.raw(name) if self.stored else None)

        inspections = self.stored.inspections if self.stored else ()
        staging.put(run.id, RunData(run.id, run, samples, raw, inspections))

    def _own_commit(self) -> str | None:
        """That of the default variant. A setup names a commit only if it has another."""
        builds = map(dict, dict.fromkeys(reading.machine.build for reading in self.readings))
        return next((b.get("commit") for b in builds if b.get("variant") == DEFAULT_VARIANT), None)

    def _take_setups(self, commit: str | None) -> dict[tuple[str, Machine], Setup]:
        """Moves the descriptive columns out of the levels, and into each host's provenance."""
        names = self.descriptive - self.varied()
        setups = {}
        for (host, machine), cell in {(r.host, r.machine): r.levels for r in self.readings}.items():
            columns: JsonValue = {name: TEXT.read(text) for name, text in cell if name in names}
            provenance: dict[str, JsonValue] = {"columns": columns} if columns else {}
            provenance.update(pair for pair in machine.build if pair != ("commit", commit))
            setups[host, machine] = Setup(
                host=f"{self.owner}/{host}" if self.owner else host,
                load_host="unknown",
                platform=machine.platform,
                emulated=machine.emulated,
                provenance=provenance,
            )
        if names:
            self._change_levels({c: tuple(p for p in c if p[0] not in names) for c in self.cells()})
        return setups

    def _attempts(self) -> Iterator[tuple[Reading, int]]:
        """A valid reading is the last attempt, so that it is the one that counts."""
        made: Counter[Slot] = Counter()
        for reading in self.readings:
            if reading.valid:
                yield reading, len(self._invalid.get(reading.slot, ())) + 1
            else:
                made[reading.slot] += 1
                yield reading, made[reading.slot]


def _machine(run: Run, setup: Setup) -> Machine:
    build = run.build_columns(setup).items()
    known = {name: value for name, value in build if value and name not in setup.columns}
    return Machine(setup.platform, setup.emulated, levels_of(known))


def _setup_id(setup: Setup) -> str:
    return hashlib.sha256(setup.model_dump_json().encode()).hexdigest()[:12]
