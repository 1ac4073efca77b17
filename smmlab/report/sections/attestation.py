"""Whether each host proved its firmware, and that the key it serves is the enclave's."""

from collections.abc import Iterator

from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import About, Block, Entry, Facts, Heading, Paragraph, Table, Tone
from smmlab.report.text.build_wording import with_mismatch
from smmlab.report.text.wording import when
from smmlab.results.attestations import Attestation
from smmlab.results.inspections import latest

POSITION = 62
TITLE = "Attestation"
_TONES: dict[bool | None, Tone] = {True: "good", False: "bad", None: "none"}


def blocks(results: Selection) -> Iterator[Block]:
    attestations = latest(results.inspections(Attestation))
    if attestations:
        yield Paragraph(
            "Each host's TPM was asked for a fresh quote. One that passes shows which firmware "
            "booted, and that the key of mode smm was born in its enclave. It holds for that boot "
            "alone, and only if the bootblock is honest: one that has been reflashed can lie."
        )
    for stored in attestations:
        run, found = stored
        mismatch = results.builds.mismatch(stored)
        detail = f"{when(found.time)}, run {run}"
        outcome: str = found.outcome
        if mismatch and found.build_id:
            outcome += f" for build {found.build_id}"
        body = with_mismatch("attestation", found.title, mismatch, list(_body(run, found)))
        yield About(found.host, [Heading(f"{found.title}: {outcome}", detail), *body])


def _body(run: str, found: Attestation) -> Iterator[Block]:
    if not found.checks:
        yield Paragraph(f"Because {found.reason}", warning=found.outcome == "failed")
        return
    rows = [
        [Entry(check.name), Entry(check.verdict, [check.detail], tone=_TONES[check.holds])]
        for check in found.checks
    ]
    source = f"From run {run} on {found.title}."
    yield Table("The checks", ["Check", "Holds"], rows, source=source, name=f"attest {found.host}")
    yield Facts("The PCRs", [(f"PCR {at}", value) for at, value in enumerate(found.pcrs)])
