"""Searching one view of memory for some modes' keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from smmlab.core.errors import LabError
from smmlab.core.modes import all_modes
from smmlab.results.audits import Finding
from smmlab.security.audit.key_search import Piece, Search, recover_scalar
from smmlab.security.audit.served_keys import Key

_PLACES_KEPT = 5
_UNKNOWN_KEY = "the key is known only by its public half, as neither SMRAM nor a TPM gave it up"


def finding(mode: str, vantage: str, found: bool | None, **more: object) -> Finding:
    expected = vantage in all_modes()[mode].exposed_to
    named = {"mode": mode, "vantage": vantage, "expected": expected, "found": found}
    return Finding.model_validate(named | more)


def search_view(vantage: str, pieces: Iterable[Piece], keys: Mapping[str, Key]) -> list[Finding]:
    """A key that is recovered from SMRAM is stored in `keys`, so later views seek it too."""
    places: dict[str, list[str]] = defaultdict(list)
    search, searched, unreadable = _search_for(keys), 0, 0
    for piece in pieces:
        searched += len(piece.data) + piece.zero_bytes
        unreadable += piece.unreadable_bytes
        if piece.is_smram:
            for key in keys.values():
                key.scalar = key.scalar or recover_scalar(piece.data, key.public)
            search = _search_for(keys)
        matches = search.first_matches(piece.data) if piece.data else {}
        for (mode, form), offset in sorted(matches.items(), key=lambda match: match[1]):
            places[mode].append(f"{piece.region} at {piece.address + offset:#x}, {form}")
    if searched <= unreadable:
        raise LabError(f"too little could be read: {searched} of {searched + unreadable} bytes")
    sizes = {"searched_bytes": searched, "unreadable_bytes": unreadable}
    findings = []
    for mode, key in keys.items():
        # A view that must show a key, and shows nothing that fits its public half, has missed it.
        if key.scalar or vantage in all_modes()[mode].exposed_to:
            kept = places[mode][:_PLACES_KEPT]
            findings.append(finding(mode, vantage, bool(kept), places=kept, **sizes))
        else:
            findings.append(finding(mode, vantage, None, reason=_UNKNOWN_KEY))
    return findings


def _search_for(keys: Mapping[str, Key]) -> Search:
    return Search({mode: key.scalar for mode, key in keys.items() if key.scalar})
