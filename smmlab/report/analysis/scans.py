"""Scans side by side: between the modes of a host, and over time."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from smmlab.results.inspections import Stored, latest
from smmlab.results.scans import Grade, Scan, ServerFacts, is_worse


class Difference(NamedTuple):
    aspect: str
    modes_by_value: dict[str, list[str]]
    within_one_program: bool  # so only the key's place can explain it


class GradePeriod(NamedTuple):
    """A grade, and the first of a row of scans that gave it."""

    grade: Grade
    since: Stored[Scan]


def current(history: Sequence[Stored[Scan]]) -> list[Stored[Scan]]:
    """The latest of each server. A whole host's failure lasts until that host is scanned again."""
    last_of_host = {each.found.host: each for each in history}
    return [
        each
        for each in latest(history)
        if each.found.mode or not each.found.host or each is last_of_host[each.found.host]
    ]


def grade_periods(history: Sequence[Stored[Scan]], subject: str) -> list[GradePeriod]:
    own = (each for each in history if each.found.subject == subject)
    graded = [GradePeriod(each.found.rating.grade, each) for each in own if each.found.rating]
    return [next(row) for _, row in groupby(graded, key=lambda period: period.grade)]


def has_fallen(past: Sequence[GradePeriod]) -> bool:
    return len(past) > 1 and is_worse(past[-1].grade, past[-2].grade)


def describe(facts: ServerFacts) -> dict[str, str]:
    """What a client can see, apart from the certificate's own identity."""
    seen = {"Protocols": ", ".join(facts.protocols)}
    ordered = facts.server_orders_suites
    for protocol in facts.protocols:
        names = [suite.name for suite in facts.suites if suite.protocol == protocol]
        seen[f"{protocol} suites"] = ", ".join(names if ordered else sorted(names))
    if ordered is not None:
        seen["Order of suites"] = "the server's" if ordered else "the client's"
    if facts.groups is not None:
        seen["Groups"] = ", ".join(group.name for group in facts.groups)
    seen["Groups negotiated"] = ", ".join(group.name for group in facts.negotiated_groups)
    seen["Key"] = ", ".join(certificate.key.name for certificate in facts.certificates)
    seen["ALPN"] = ", ".join(facts.application_protocols)
    seen["TLS extensions"] = ", ".join(sorted(facts.extensions))
    if facts.hsts_seconds is not None:
        seen["HSTS"] = f"{facts.hsts_seconds / 86400:g} days" if facts.hsts_seconds else ""
        if facts.hsts_status in ("disabled", "invalid"):
            seen["HSTS"] = facts.hsts_status
        seen["Server header"] = facts.server_header or ""
    seen["Open to"] = ", ".join(name for name, found in facts.vulnerable.items() if found)
    return {aspect: value or "none" for aspect, value in seen.items()}


def differences(scans: Iterable[Scan]) -> list[Difference]:
    """Between the graded modes of one host, scanned together."""
    views = [(scan, view) for scan in scans if (view := _view(scan))]
    found = []
    for aspect in dict.fromkeys(aspect for _, view in views for aspect in view):
        values = [(scan, view[aspect]) for scan, view in views if aspect in view]
        modes: dict[str, list[str]] = {}
        for scan, value in _without_common_items(values):
            modes.setdefault(value, []).append(str(scan.mode))
        variants = {(scan.program, value) for scan, value in values}
        if len(modes) > 1:
            within = len(variants) > len({program for program, _ in variants})
            found.append(Difference(aspect, modes, within))
    return found


def _view(scan: Scan) -> dict[str, str]:
    if not scan.facts or not scan.rating:
        return {}
    clients = {
        client.name: client.detail if client.kind == "simulated" else client.result
        for client in scan.clients
        if client.result != "not run"
    }
    return {"Grade": scan.rating.grade, **describe(scan.facts), **clients}


def _without_common_items(values: Sequence[tuple[Scan, str]]) -> Sequence[tuple[Scan, str]]:
    """Of long lists that differ in their members, only those members."""
    lists = [value.split(", ") for _, value in values]
    common = set.intersection(*map(set, lists))
    if len(common) < 3 or len({frozenset(items) for items in lists}) != len(set(map(tuple, lists))):
        return values
    extras = (", ".join(item for item in items if item not in common) for items in lists)
    return [
        (scan, f"the {len(common)} in common" + (f", and {extra}" if extra else ""))
        for (scan, _), extra in zip(values, extras, strict=True)
    ]
