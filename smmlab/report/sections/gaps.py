"""Every planned sample that gave no number."""

from collections.abc import Iterator

from smmlab.report.analysis.gaps import Gap, gaps
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import About, Block, Entry, Paragraph, Table
from smmlab.report.text import wording
from smmlab.results.labels import cell_label, counted, level_label

POSITION = 80
TITLE = "Failed and missing"
_MOST_CELLS = 12


def blocks(results: Selection) -> Iterator[Block]:
    if not results.studies:
        return
    yield Paragraph(
        "A measured sample is valid only if its tool's checks hold, such as that the server's own "
        "counters agree with the load generator, and the host reported neither throttling nor "
        "battery power. An imported one is valid if its file says so. Invalid, not available and "
        "missing samples enter no figure. A reason leaves out what it quoted from a command or a "
        "host: its whole text is in the run's folder, in the lab that measured it."
    )
    yield from (About(study.host, list(_study(study))) for study in results.studies)


def _study(study: Study) -> Iterator[Block]:
    name, source = f"{study.plan.experiment} {study.host}", wording.source([study])
    rows = [
        [Entry(gap.kind, [counted(gap.samples, "sample")]), _cells(study, gap), Entry(gap.reason)]
        for gap in gaps(study)
    ]
    if rows:
        caption, headings = f"{study.title}: {wording.tally(study)}", ["Status", "Cells", "Reason"]
        yield Table(caption, headings, rows, source=source, name=f"gaps {name}")
    else:
        yield Paragraph(f"{study.title}: every sample is valid ({study.valid_count:,} in all).")
    if reasons := study.readings.retried:
        rows = [[Entry(counted(count, "attempt")), Entry(why)] for why, count in reasons.items()]
        caption = f"{study.title}: set aside and taken again"
        yield Table(caption, ["Set aside", "Reason"], rows, source=source, name=f"retries {name}")


def _cells(study: Study, gap: Gap) -> Entry:
    if len(gap.cells) == len(study.plan.cells):
        return Entry("every cell")
    compared, labels = study.plan.baseline.factor, []
    for level in dict.fromkeys(cell[compared] for cell in gap.cells):
        affected = [cell for cell in gap.cells if cell[compared] == level]
        if len(affected) > 1 and affected == [c for c in study.plan.cells if c[compared] == level]:
            labels.append(f"every cell of {level_label(compared, level)}")
        else:
            labels += map(cell_label, affected)
    left = len(labels) - _MOST_CELLS
    return Entry("; ".join(labels[:_MOST_CELLS]), [f"and {left} more"] if left > 0 else [])
