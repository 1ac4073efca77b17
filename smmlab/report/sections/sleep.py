"""What the sleep guard adds to a sleep, beside Hypnoguard's published times."""

from collections.abc import Iterator

from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Block, Bullets, Entry, Paragraph, Table
from smmlab.report.table_entries import amount_entry, value_entry
from smmlab.report.text import wording
from smmlab.results.published import publication
from smmlab.results.records import Cell

POSITION = 47
TITLE = "The sleep guard"


def blocks(results: Selection) -> Iterator[Block]:
    studies = [s for s in results.shipped_studies if s.plan.tool == "sleep" and s.valid_count]
    if not studies:
        return
    paper = publication("zhao-2016")
    published = paper.tables["added"]
    yield Paragraph(f"Whatever is marked as published is from {paper.source}.")
    if any(study.emulated for study in studies):
        yield Paragraph("A VM's TPM is emulated, and its times say nothing of a chip's.", True)
    rows = [
        [Entry(step), *(_added(study, step) for study in studies), amount_entry(seconds, "s")]
        for step, (seconds,) in published.rows.items()
        if seconds
    ]
    hosts = (Entry(study.host_label, host=study.host) for study in studies)
    headings = [Entry("Step"), *hosts, Entry("Published", [f"all RAM, on {published.machine}"])]
    source = f"{wording.source(studies)} Published figures are those of Zhao and Mannan (2016)."
    yield Table("Time that the guard adds", headings, rows, True, source, "sleep guard")
    yield Bullets([_tpm_share(study) for study in studies])
    yield Bullets(published.notes)


def _cell(study: Study, step: str) -> Cell:
    fitting = (cell for cell in study.plan.cells if study.plan.whole(cell).get("step") == step)
    return next(fitting, {"step": step})


def _added(study: Study, step: str) -> Entry:
    return value_entry(study, _cell(study, step), "added_time")


def _tpm_share(study: Study) -> Entry:
    tpm, added = (study.value(_cell(study, "wake"), name) for name in ("tpm_time", "added_time"))
    text = f"{study.host_label}: the TPM has no part in suspending."
    if tpm and added:
        share = f"{wording.amount(tpm.median, 's')}, or {tpm.median / added.median:.0%}"
        text += f" Of what is added to waking, it takes {share}."
    return Entry(text, host=study.host)
