"""A TPM's operations beside those of McCune and others, and a model of a late launch."""

from collections.abc import Iterator, Sequence

from smmlab.report.analysis.host_comparison import host_comparisons
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import UNWALLED, Study
from smmlab.report.blocks import Block, Bullets, Entry, Heading, Paragraph, Table
from smmlab.report.table_entries import amount_entry, value_entry
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.published import publication
from smmlab.results.records import Cell, Level

POSITION = 46
TITLE = "The TPM"
_PAPER = "mccune-2008"
_CITED = "Published figures are those of McCune and others (2008)."
_RATE = "connections_per_second"


def blocks(results: Selection) -> Iterator[Block]:
    studies = [each for each in results.shipped_studies if each.plan.tool == "tpm" and each.setup]
    if not studies:
        return
    paper = publication(_PAPER)
    yield Paragraph(f"Whatever is marked as published is from {paper.source}.")
    if any(study.emulated and study.valid_count for study in studies):
        yield Paragraph("A VM's TPM is emulated, and its times say nothing of a chip's.", True)
    yield _operations(studies)
    yield Bullets(paper.tables["operations"].notes)
    yield Heading("Late launch")
    yield Bullets([Entry(f"{s.host_label}: {_could_launch(s)}.", host=s.host) for s in studies])
    yield from _model(results.shipped_studies)


def _published(table: str, row: Level) -> list[float]:
    return list(filter(None, publication(_PAPER).tables[table].rows.get(str(row), ())))


def _stated(operation: Level) -> Entry:
    times = [f"{1000 * each:g}" for each in _published("operations", operation)]
    text = f"{times[0]} ms or more" if len(times) == 1 else f"{' to '.join(times)} ms"
    return Entry(text) if times else Entry("no figure", muted=True)


def _operations(studies: Sequence[Study]) -> Table:
    notes: dict[Level, str] = {}
    for study in studies:
        for cell in study.plan.cells:
            name = study.plan.whole(cell).get("operation", "")
            notes[name] = next((f.notes.get(str(name), "") for f in study.plan.factors), "")
    rows = [
        [
            Entry(str(name), [note]),
            *(value_entry(study, _cell(study, name)) for study in studies),
            _stated(name),
        ]
        for name, note in notes.items()
    ]
    hosts = (Entry(study.host_label, host=study.host) for study in studies)
    source = f"{wording.source(studies)} {_CITED}"
    headings = [Entry("Operation"), *hosts, Entry("Published")]
    return Table("Time for an operation", headings, rows, True, source, "tpm operations")


def _cell(study: Study, operation: Level) -> Cell:
    fitting = (c for c in study.plan.cells if study.plan.whole(c).get("operation") == operation)
    return next(fitting, {"operation": operation})


def _could_launch(study: Study) -> str:
    recorded = study.setup.provenance if study.setup else {}
    instruction = recorded.get("late_launch_instruction")
    if study.kind == "virtual":
        return "no, as a guest can use neither SKINIT nor SENTER"
    if study.emulated:
        return "no, as QEMU can do neither SKINIT nor SENTER"
    if not instruction:
        return "no, as its CPU has neither SKINIT nor SENTER"
    tpm = "a TPM 2.0" if recorded.get("tpm") else "no TPM 2.0, and so would need one of version 1.2"
    return (
        f"possibly. Its CPU has {instruction}, and it has {tpm}. Its chipset and firmware must "
        "allow it too, which was not tried"
    )


def _handshakes(studies: Sequence[Study]) -> dict[str, tuple[Study, Cell, float]]:
    """For each host, its time for an exchange with the enclave's signer and no wall."""
    found: dict[str, tuple[Study, Cell, float]] = {}
    for comparison in (each for each in host_comparisons(studies) if each.compared == "mode"):
        cell = comparison.cell(UNWALLED, comparison.headline_place)
        for study in comparison.studies:
            if (rate := study.value(cell, _RATE)) and rate.median > 1e-9:
                found.setdefault(study.host, (study, cell, 1 / rate.median))
    return found


def _model(studies: Sequence[Study]) -> Iterator[Block]:
    (unseal,) = _published("best", "unseal")
    added = {
        **{f"{n}, then unseal": sum(_published("1", n)) + unseal for n in ("SKINIT", "SENTER")},
        "SLAUNCH, as proposed": sum(_published("2", "SLAUNCH")),
    }
    measured = list(_handshakes(studies).values())
    yield Paragraph(
        "A model, not a measurement. Each handshake launches a signer of 64 KB and unseals its key "
        f"in the paper's best measured time, {wording.amount(unseal, 's')}, while the whole "
        "machine waits. SLAUNCH would keep the signer and its key in place, for the price of "
        "entering and leaving a VM. "
        f"That time is added to the host's own for a handshake in mode {UNWALLED}"
        + ("." if measured else ", once `handshake` has run."),
        warning=True,
    )
    rows = [
        [
            Entry(name),
            amount_entry(seconds, "s"),
            *(_modelled(own, seconds) for _, _, own in measured),
        ]
        for name, seconds in added.items()
    ]
    hosts = (
        Entry(f"Model: a handshake on {study.host_label}", [cell_label(cell)], host=study.host)
        for study, cell, _ in measured
    )
    ours = wording.source([study for study, _, _ in measured]) if measured else ""
    source = f"A model, not a measurement. {_CITED} {ours}".rstrip()
    headings = [Entry("Way"), Entry("Model: added time"), *hosts]
    yield Table("Model: a handshake under late launch", headings, rows, True, source, "tpm model")


def _modelled(own: float, added: float) -> Entry:
    total = own + added
    notes = [f"{wording.number(1 / total)} a second", f"{wording.factor(own / total)} of the rate"]
    return Entry(wording.amount(total, "s"), notes, value=total, unit="s")
