"""Whether each host's kernel was as its monitor had enrolled it."""

from collections.abc import Iterator

from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import About, Block, Bullets, Heading, Paragraph
from smmlab.report.text.build_wording import with_mismatch
from smmlab.report.text.wording import when
from smmlab.results.inspections import latest
from smmlab.results.integrity_checks import IntegrityCheck

POSITION = 63
TITLE = "Integrity"


def blocks(results: Selection) -> Iterator[Block]:
    checks = latest(results.inspections(IntegrityCheck))
    if checks:
        yield Paragraph(
            "Each host's monitor in SMM was asked for a fresh, signed verdict. Intact means that "
            "the kernel's text and read-only data are as they were enrolled at that boot. It says "
            "nothing of modules, of other data, or of a change that was undone between two checks."
        )
    for stored in checks:
        run, found = stored
        heading = Heading(f"{found.title}: {found.outcome}", f"{when(found.time)}, run {run}")
        mismatch = results.builds.mismatch(stored)
        body = with_mismatch("verdict", found.title, mismatch, list(_body(found)))
        yield About(found.host, [heading, *body])


def _body(found: IntegrityCheck) -> Iterator[Block]:
    if found.reason:
        yield Paragraph(f"Because {found.reason}", warning=found.has_failed)
    if found.changes:
        yield Bullets([page.description for page in found.changes], warning=True)
    if found.pages:
        proof = "A TPM's quote vouches" if found.is_attested else "Only the lab's pin vouches"
        yield Paragraph(
            f"It watches {found.pages:,} pages, and had finished pass {found.passes:,}. "
            f"{proof} for the key that signed this verdict."
        )
