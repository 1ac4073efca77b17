"""Saying that an audit, scan or attestation is not of the build that the report shows."""

from collections.abc import Sequence
from dataclasses import replace

from smmlab.report.analysis.builds import Mismatch
from smmlab.report.blocks import Block, Fold, Paragraph, Table
from smmlab.report.text.wording import listed

_PARTS = {
    "server_build": "server",
    "server_configuration": "server's configuration",
    "openssl": "OpenSSL",
}
_SENTENCES = {
    "earlier": "is of an earlier build, and no longer counts: the {parts} changed",
    "other": "does not count for the measurements, which are of another build: the {parts} changed",
    "unknown": "is not known to be of the same {parts} as the other results",
}


def mismatch_sentence(noun: str, host: str, mismatch: Mismatch) -> str:
    parts = listed([_PARTS.get(part, part) for part in mismatch.parts])
    return f"The {noun} of {host} {_SENTENCES[mismatch.kind].format(parts=parts)}."


def with_mismatch(
    noun: str, host: str, mismatch: Mismatch | None, blocks: Sequence[Block]
) -> Sequence[Block]:
    """What does not count is folded away, and its tables say why, as they are also files."""
    if mismatch is None:
        return blocks
    said = mismatch_sentence(noun, host, mismatch)
    marked = [
        replace(block, source=f"{block.source} {said}") if isinstance(block, Table) else block
        for block in blocks
    ]
    summary = "What it found in the build that it looked at"
    return [Paragraph(said, warning=True), Fold(summary, marked, opened=mismatch.kind == "other")]
