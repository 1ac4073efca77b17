"""Scans in words, the same in the page and the terminal."""

from collections.abc import Sequence

from smmlab.report.analysis.scans import Difference
from smmlab.report.blocks import Tone
from smmlab.results.scans import Grade, Scan

SCORE_LABELS = {
    "certificate": "Certificate",
    "protocol": "Protocol support",
    "key_exchange": "Key exchange",
    "cipher": "Cipher strength",
}
LACKS = (
    "revocation (CRL and OCSP), CAA records and the HSTS preload list",
    "fetching a missing intermediate, so an incomplete chain is T and not B",
    "lists of weak and leaked keys, and DROWN through another server",
    "CBC padding oracles, such as POODLE over TLS and GOLDENDOODLE",
)


def tone_of(grade: Grade) -> Tone:
    return "good" if grade.startswith("A") else "fair" if grade in ("B", "C") else "bad"


def disclaimer(scans: Sequence[Scan]) -> str:
    scanners = " and ".join(sorted({scan.scanner for scan in scans}))
    guides = " and ".join(sorted({scan.rating.guide for scan in scans if scan.rating}))
    guide = f"SSL Labs' rating guide {guides}".strip()
    return f"Graded by {guide}, from facts found by {scanners}. This is not Qualys' own service."


def left_out(scan: Scan) -> str:
    return f"This {scan.depth} scan left out: {'; '.join(scan.not_checked)}."


def tally(scan: Scan, kind: str) -> str:
    counts = {r: len(scan.clients_that(r, kind)) for r in ("passed", "failed", "not run")}
    return ", ".join(f"{count} {result}" for result, count in counts.items() if count)


def comparison(found: Sequence[Difference]) -> str:
    """For two or more modes of one host."""
    if telling := [each.aspect for each in found if each.within_one_program]:
        return f"A client can tell modes of one server program apart, by: {_some(telling)}."
    if found:
        aspects = _some([each.aspect for each in found])
        return f"Modes differ only where the server program does, in: {aspects}."
    return "The scan found no difference between modes."


def _some(aspects: Sequence[str]) -> str:
    more = len(aspects) - 6
    return ", ".join(aspects[:6]) + (f" and {more} more" if more > 0 else "")
