"""Saved h2load summaries as the samples of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from smmlab.core.errors import UsageError
from smmlab.core.text import escape_controls
from smmlab.experiment.importer.csv_runs import MAX_TEXT
from smmlab.experiment.importer.csv_values import size_level
from smmlab.experiment.importer.h2load_cells import (
    STATED_FACTORS,
    sort_into_cells,
    stated_conditions,
)
from smmlab.experiment.importer.h2load_files import SavedSummary
from smmlab.experiment.importer.input_file import InputFile
from smmlab.experiment.importer.reading import Levels, Machine, Reading, levels_of
from smmlab.experiment.importer.run_builder import RunBuilder
from smmlab.experiment.importer.staging import Staging
from smmlab.results.export.csv_table import NOT_FACTORS
from smmlab.results.h2load_summary import METRICS, Summary
from smmlab.results.lab_id import lab_name
from smmlab.results.machine_kind import looks_like_vm
from smmlab.results.records import Imported

_FINGERPRINT = "h2load_summary"


@dataclass(frozen=True)
class Labels:
    """What h2load's output does not say."""

    host: str
    experiment: str
    run: str
    platform: str
    levels: Levels


def read_labels(given: Mapping[str, str | None], factors: Sequence[str]) -> Labels:
    texts = {name: escape_controls((text or "").strip()) for name, text in given.items()}
    if max(map(len, [*texts.values(), *factors])) > MAX_TEXT:
        raise UsageError(f"a label is over the limit of {MAX_TEXT:,} characters")
    if "/" in texts["host"]:
        raise UsageError("give another lab's host as --lab LAB --host HOST")
    cell: dict[str, str] = {}
    for typed in factors:
        name, _, level = (part.strip() for part in typed.partition("="))
        try:
            if not (name and level) or name.lower() in NOT_FACTORS or name.lower() in cell:
                raise ValueError("give each factor once as NAME=LEVEL, such as mode=smm")
            cell[name.lower()] = size_level(level) if name.lower() == "size" else level
        except ValueError as error:
            raise UsageError(f"--factor {typed!r}: {error}") from error
    return Labels(**texts, levels=levels_of(cell))


def import_summaries(
    staging: Staging,
    found: Sequence[tuple[InputFile, SavedSummary]],
    labels: Labels,
    lab: str | None,
) -> None:
    """They join the run of earlier imports with these labels, so that modes can be compared."""
    owner = None if lab == lab_name(staging.lab.name) else lab
    label = labels.run or f"h2load-{labels.host}-{labels.experiment}"
    held = next((p for p in staging.labelled(label, labels.experiment) if p.owner == owner), None)
    if held and held.measured:
        raise UsageError(f"run {held.name} was measured by smmlab; give --run another label")
    imported = Imported(source="h2load", label=label, foreign=owner is not None)
    builder = RunBuilder(label, labels.experiment, imported, owner)
    if held:
        builder = RunBuilder.extending(held)
    machine = _machine(staging, labels, builder)
    known = _fingerprints(staging, labels, owner)
    added = []
    for source, saved in found:
        if saved.fingerprint in known:
            continue
        known.add(saved.fingerprint)
        raw = f"raw/h2load-{saved.fingerprint}.txt"
        builder.raw_outputs[raw] = saved.text
        fault, metrics = _fault(saved.summary), saved.summary.metrics()
        evidence = {_FINGERPRINT: saved.fingerprint} | stated_conditions(saved.summary)
        place = (labels.host, machine, labels.levels, 0)
        added.append(
            Reading(
                source.saved, *place, not fault, metrics, reason=fault, evidence=evidence, raw=raw
            )
        )
        builder.units |= {name: METRICS[name].unit for name in metrics}
        if fault:
            staging.note(f"{source.name} is kept, but is not valid: {fault}.")
    if added:
        builder.replace_readings(sort_into_cells(builder.readings, added, staging.note))
        builder.stage(staging)


def _fault(summary: Summary) -> str | None:
    if summary.failed:
        return f"{summary.failed} of {summary.total} requests failed"
    if summary.other_responses:
        return f"{summary.other_responses} of the responses were not 2xx"
    if not summary.succeeded:
        return "no request succeeded"
    if summary.stopped_early:
        return "h2load's clients stopped early, so its rate is too low"
    return None


def _fingerprints(staging: Staging, labels: Labels, owner: str | None) -> set[object]:
    return {
        reading.evidence.get(_FINGERPRINT)
        for held in staging.runs
        if (held.owner, held.experiment, held.measured) == (owner, labels.experiment, False)
        for reading in RunBuilder.extending(held).readings
        if reading.evidence and reading.host == labels.host
        if {*labels.levels} <= {*reading.levels}
        if dict(reading.levels).keys() - dict(labels.levels).keys() <= STATED_FACTORS.keys()
    }


def _machine(staging: Staging, labels: Labels, builder: RunBuilder) -> Machine:
    """The host's platform in this run, or else in the latest run that has the host."""
    earlier = [
        (held.run.started, Machine(setup.platform, setup.emulated))
        for held in staging.runs
        if held.run and held.owner == builder.owner
        for setup in held.run.setups.values()
        if held.bare(setup.host) == labels.host
    ]
    here = next((each.machine for each in builder.readings if each.host == labels.host), None)
    known = here or (max(earlier)[1] if earlier else Machine("unknown", False))
    if labels.platform in ("", known.platform):
        return known
    if here:
        raise UsageError(
            f"the run {builder.label} has {labels.host} as the platform {here.platform}; "
            "give --run another label"
        )
    return Machine(labels.platform, looks_like_vm(labels.platform))
