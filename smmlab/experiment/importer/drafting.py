"""From a stored run to a builder that more values can join, and back."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from pydantic import JsonValue

from smmlab import __version__
from smmlab.core.text import escape_controls
from smmlab.experiment.importer.infer_plan import infer_plan, known_plan
from smmlab.experiment.importer.run_builder import Levels, Machine, Reading, RunBuilder, levels_of
from smmlab.experiment.importer.staging import Staging
from smmlab.measure.levels import TEXT
from smmlab.results.outgoing.levels import outgoing_cell
from smmlab.results.records import CellKey, Imported, Run, Sample, Setup, cell_key
from smmlab.results.run_data import RunData, is_run_id
from smmlab.results.store import folder_name

_NO_REASON = "it was marked as not valid in the imported table"
_known_plan = cache(known_plan)


def builder_of(data: RunData, *, as_exported: bool = False) -> RunBuilder:
    run = data.run
    assert run is not None
    builder = RunBuilder(data.label, run.plan.experiment)
    builder.descriptive = {name for setup in run.setups.values() for name in setup.columns}
    machines = {name: Machine(s.platform, s.emulated) for name, s in run.setups.items()}

    @cache
    def levels(key: CellKey, setup: str) -> Levels:
        cell = run.plan.whole(dict(key))
        shown = outgoing_cell(run.plan, cell) if as_exported else cell
        return levels_of({**run.setups[setup].columns, **shown})

    for sample in data.samples():
        for metric in sample.metrics:
            if metric not in builder.units:
                builder.units[metric] = escape_controls(run.plan.metric(metric).unit)
        kept = {"reason": sample.reason, "evidence": sample.evidence, "raw": sample.raw}
        reading = Reading(
            time=sample.time,
            host=data.bare(sample.host),
            machine=machines[sample.setup],
            levels=levels(cell_key(sample.factors), sample.setup),
            repetition=sample.repetition,
            valid=sample.status == "valid",
            metrics=sample.metrics,
            more=kept if sample.evidence else None,
        )
        builder.append(reading)
    return builder


def _provenance(columns: Mapping[str, str]) -> dict[str, JsonValue]:
    return {"columns": {name: TEXT.read(text) for name, text in columns.items()}} if columns else {}


def stage_run(
    staging: Staging,
    builder: RunBuilder,
    origin: RunData | tuple[str | None, Imported],
    raw: Callable[[str], str | None] = lambda _: None,
) -> None:
    """`origin` is the stored run that it replaces, or else its owner and where it came from."""
    held = origin if isinstance(origin, RunData) else None
    owner, imported = (origin.owner, origin.imported) if isinstance(origin, RunData) else origin
    prefix = f"{owner}/" if owner else ""
    described = builder.take_descriptions()
    plan, cells = infer_plan(builder, _known_plan(staging.lab, builder.experiment))
    if imported and imported.source == "h2load":
        plan = plan.model_copy(update={"paired": False})
    setups = {
        (host, machine): Setup(
            host=prefix + host,
            load_host="unknown",
            provenance=_provenance(described.get(host, {})),
            **machine._asdict(),
        )
        for host, machine in dict.fromkeys((each.host, each.machine) for each in builder.readings)
    }
    ids = {
        k: hashlib.sha256(s.model_dump_json().encode()).hexdigest()[:12] for k, s in setups.items()
    }
    started = min(reading.time for reading in builder.readings)
    slug = re.sub(r"[^\w.-]+", "-", builder.experiment)[:50]
    stem = builder.label if is_run_id(builder.label) else folder_name(slug, started)
    name = held.name if held else staging.free_name(stem)
    run = Run(
        id=name,
        started=started,
        lab=owner or staging.lab.name,
        smmlab=__version__,
        seed=0,
        hosts=list(dict.fromkeys(setup.host for setup in setups.values())),
        plan=plan,
        setups={ids[key]: setup for key, setup in setups.items()},
        imported=imported,
    )

    def samples() -> Iterator[Sample]:
        for reading, attempt in builder.attempts():
            yield Sample(
                time=reading.time,
                host=prefix + reading.host,
                setup=ids[reading.host, reading.machine],
                repetition=reading.repetition,
                attempt=attempt,
                factors=cells[reading.levels],
                status="valid" if reading.valid else "invalid",
                metrics=reading.metrics,
                **(reading.more or {"reason": None if reading.valid else _NO_REASON}),
            )

    def any_raw(file: str) -> str | None:
        return raw(file) or (held.raw(file) if held else None)

    staging.put(name, RunData(name, run, samples, any_raw, held.inspections if held else ()))
