"""What was measured, on what, and how."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC

from smmlab.report.analysis.differences import flattened, variant_recipes
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import About, Block, Entry, Facts, Fold, Paragraph, Table
from smmlab.report.table_entries import contender_entry
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.outgoing import outgoing_provenance
from smmlab.results.records import Conditions, Setup

POSITION = 90
TITLE = "Provenance"
_NOT_REPORTED = Entry("not reported", muted=True)


def blocks(results: Selection) -> Iterator[Block]:
    for study in results.studies:
        yield About(study.host, [Fold(study.title, list(_study(study)))])


def _study(study: Study) -> Iterator[Block]:
    run, plan = study.run, study.plan
    yield from _signers(study)
    facts = {
        "started": f"{run.started.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        "lab": run.lab,
        "smmlab": run.smmlab,
        **({"commit": run.commit} if run.commit else {}),
        "seed": run.seed,
        "repetitions": study.repetitions,
        "tool": plan.own_tool or plan.tool,
        "fixed": cell_label(plan.fixed),
        **({"like": run.like} if run.like else {}),
        **({"imported": run.imported.model_dump(exclude_none=True)} if run.imported else {}),
        **plan.settings,
        **({"variant": variant_recipes(run)} if run.variants else {}),
    }
    yield Facts(f"Run {run.id}", list(flattened(facts)))
    if setup := study.setup:
        source = "the host itself" if setup.load_host == setup.host else setup.load_host
        machine = {"platform": setup.platform, "load from": source}
        recorded = outgoing_provenance(setup.provenance)
        yield Facts(f"Host {study.host_label}", [*flattened(machine), *flattened(recorded)])
        for name, own in study.readings.variant_setups.items():
            if own is not setup:
                facts_of_variant = flattened(outgoing_provenance(own.provenance))
                yield Facts(f"Host {study.host_label} with {name}", list(facts_of_variant))
        yield _conditions(study, setup)


def _conditions(study: Study, setup: Setup) -> Block:
    machines = {setup.host: study.readings.conditions}
    if study.readings.load_conditions:
        machines[f"{setup.load_host} (load)"] = study.readings.load_conditions
    if not any(machines.values()):
        return Paragraph("No temperature, frequency, throttling or power source was reported.")
    rows = [
        [
            Entry(name),
            _span([each.temperature_celsius for each in seen], 1, "\N{DEGREE SIGN}C"),
            _span([each.frequency_hz for each in seen], 1e6, "MHz"),
            _share(seen, lambda each: each.throttled, bad=True),
            _share(seen, lambda each: each.on_mains, bad=False),
        ]
        for name, seen in machines.items()
    ]
    return Table(
        "Conditions, over every attempt",
        ["Machine", "Temperature", "Frequency", "Throttled", "On battery"],
        rows,
        source=wording.source([study]),
        name=f"conditions {study.plan.experiment} {study.host}",
    )


def _span(values: list[float | None], scale: float, unit: str) -> Entry:
    known = [round(value / scale) for value in values if value is not None]
    if not known:
        return _NOT_REPORTED
    ends = map(str, sorted({min(known), max(known)}))
    return Entry("\N{EN DASH}".join(ends) + f" {unit}")


def _share(
    seen: Counter[Conditions], read: Callable[[Conditions], bool | None], *, bad: bool
) -> Entry:
    known = sum(count for each, count in seen.items() if read(each) is not None)
    hits = sum(count for each, count in seen.items() if read(each) is bad)
    return Entry(f"{hits} of {known}") if known else _NOT_REPORTED


def _signers(study: Study) -> Iterator[Table]:
    compared, signers = study.plan.factor(study.plan.baseline.factor), study.readings.signers
    rows = [
        [
            contender_entry(compared.name, level, compared.levels),
            Entry(compared.notes.get(str(level), "")),
            Entry(
                ", ".join(
                    f"{code[:12]} ({bits}-bit)" for code, bits in sorted(signers.get(level, ()))
                )
                or "\N{EM DASH}"
            ),
        ]
        for level in compared.levels
    ]
    if study.valid_count and (compared.notes or signers):
        yield Table(
            "What signed",
            [wording.heading(compared.name), "Signer", "Source hash"],
            rows,
            source=wording.source([study]),
            name=f"signers {study.plan.experiment} {study.host}",
        )
