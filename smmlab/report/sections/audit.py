"""Where each mode's key could be found, and each host's locks."""

from collections.abc import Iterator

from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import About, Block, Bullets, Entry, Facts, Heading, Paragraph, Table
from smmlab.report.figures.palette import style_of
from smmlab.report.text.build_wording import with_mismatch
from smmlab.report.text.wording import when
from smmlab.results.audits import Audit, Finding
from smmlab.results.inspections import latest

POSITION = 60
TITLE = "Audit"


def blocks(results: Selection) -> Iterator[Block]:
    audits = latest(results.inspections(Audit))
    if not audits:
        return
    yield Paragraph(
        "The lab searched its hosts' memory for each mode's private key. The search proves itself "
        "by finding each key where it must be. It shows what lay in memory at one time, and says "
        "nothing of side channels."
    )
    vantages = {name: text for _, audit in audits for name, text in audit.vantages.items()}
    yield Bullets([f"{name}: {text}." for name, text in vantages.items()])
    for stored in audits:
        run, audit = stored
        mismatch = results.builds.mismatch(stored)
        body = with_mismatch("audit", audit.title, mismatch, list(_body(run, audit)))
        detail = ", ".join(filter(None, (when(audit.time), audit.firmware, f"run {run}")))
        yield About(audit.host, [Heading(audit.title, detail), *body])


def _body(run: str, audit: Audit) -> Iterator[Block]:
    for problem in audit.problems:
        yield Paragraph(f"Problem: {problem}", warning=True)
    if not audit.problems:
        yield Paragraph("Every search gave what its mode predicts.")
    rows = [
        [Entry(mode, colour=style_of(mode).colour, mode=mode), *map(_cell, row)]
        for mode, row in audit.matrix.items()
    ]
    source = f"From run {run} on {audit.title}."
    headings = ["Mode", *audit.vantages]
    yield Table("Was the key found?", headings, rows, source=source, name=f"audit {audit.host}")
    if audit.reasons:
        yield Bullets(audit.reasons)
    if audit.locks:
        locks = [[Entry(lock.name), Entry(lock.verdict, [lock.detail])] for lock in audit.locks]
        name = f"locks {audit.host}"
        yield Table("The platform's locks", ["Lock", "State"], locks, source=source, name=name)
    places = [
        (f"{f.mode} from {f.vantage}", "\n".join(f.places)) for f in audit.findings if f.found
    ]
    if places:
        yield Facts("Where the keys lay", places)


def _cell(finding: Finding) -> Entry:
    if finding.found is None:
        return Entry(finding.verdict, muted=True)
    notes = [] if finding.found else [f"in {_amount(finding.searched_bytes)}"]
    if finding.unreadable_bytes and not finding.found:
        notes.append(f"{_amount(finding.unreadable_bytes)} unreadable")
    return Entry(finding.verdict, notes)


def _amount(size: int) -> str:
    return f"{size / (1 << 20):,.0f} MiB" if size >= 10 << 20 else f"{size >> 10:,} KiB"
