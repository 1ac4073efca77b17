"""A card for each server that was scanned, after the paper's Figure 3."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from smmlab.report.analysis.builds import Mismatch
from smmlab.report.analysis.scans import (
    GradePeriod,
    current,
    describe,
    differences,
    grade_periods,
    has_fallen,
)
from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import (
    About,
    Bar,
    Block,
    Bullets,
    Card,
    Cards,
    Entry,
    Facts,
    Fold,
    Heading,
    Paragraph,
    Table,
)
from smmlab.report.text import scan_wording as wording
from smmlab.report.text.build_wording import with_mismatch
from smmlab.report.text.wording import when
from smmlab.results.clock import recency
from smmlab.results.inspections import Stored
from smmlab.results.machine_kind import with_kind
from smmlab.results.scans import Scan, ServerFacts, in_lab_order

POSITION = 55
TITLE = "TLS grades"
_RESULT_COLOURS = {"passed": "#1e7d4f", "failed": "#b8352b", "not run": "#b5b9bd"}


def blocks(results: Selection) -> Iterator[Block]:
    history = results.inspections(Scan)
    stored = {each.found.subject: each for each in current(history)}
    scans = in_lab_order(each.found for each in stored.values())
    if not scans:
        return
    yield Paragraph(wording.disclaimer(scans))
    yield Fold("The checks that it lacks", [Bullets(wording.LACKS)])
    for host, row in groupby(scans, key=lambda scan: scan.host):
        shown = [stored[scan.subject] for scan in row]
        kind = next((each.found.kind for each in shown if each.found.emulated), shown[0].found.kind)
        title = with_kind(host, kind) if host else "Other servers"
        # A mode that is no longer deployed keeps the scan of an earlier build.
        by_mismatch: dict[Mismatch | None, list[Stored[Scan]]] = {}
        for each in shown:
            by_mismatch.setdefault(results.builds.mismatch(each), []).append(each)
        body: list[Block] = [Heading(title)]
        for mismatch, alike in by_mismatch.items():
            cards = list(_servers(host, alike, history, alone=len(shown) == len(scans)))
            body += with_mismatch("scan", _subjects(host, alike, shown), mismatch, cards)
        yield About(host, body)


def _subjects(host: str | None, some: Sequence[Stored[Scan]], every: Sequence[Stored[Scan]]) -> str:
    return str(host) if len(some) == len(every) else ", ".join(e.found.subject for e in some)


def _servers(
    host: str | None, shown: Sequence[Stored[Scan]], history: Sequence[Stored[Scan]], alone: bool
) -> Iterator[Block]:
    cards = Cards([_card(each, grade_periods(history, each.found.subject)) for each in shown])
    if not host:
        yield cards
        return
    yield from _comparison(shown)
    grades = ", ".join(f"{card.title} {card.badge}" for card in cards.cards)
    yield Fold(grades, [cards], opened=len({card.badge for card in cards.cards}) > 1 or alone)


def _comparison(shown: Sequence[Stored[Scan]]) -> Iterator[Block]:
    newest = max(shown, key=lambda each: recency(each.found.time)).run
    together = [each.found for each in shown if each.run == newest and each.found.rating]
    if len(together) < 2:
        return
    found = differences(together)
    telling = any(each.within_one_program for each in found)
    yield Paragraph(
        f"Isolation should be invisible to a client. {wording.comparison(found)}", warning=telling
    )
    rows = [
        [Entry("" if line else each.aspect), Entry(", ".join(modes)), Entry(value)]
        for each in found
        for line, (value, modes) in enumerate(each.modes_by_value.items())
    ]
    if rows:
        source, name = f"From run {newest}.", f"scan differences {together[0].host}"
        table = Table("", ["In", "Modes", "A client sees"], rows, source=source, name=name)
        yield Fold("Each difference", [table])


def _card(stored: Stored[Scan], past: Sequence[GradePeriod]) -> Card:
    scan, rating = stored.found, stored.found.rating
    title = scan.mode or ("every mode" if scan.host else scan.subject)
    detail = f"{scan.depth} scan, {when(scan.time)}, run {stored.run}"
    if rating is None or scan.facts is None:
        said = [Paragraph(f"It could not be scanned: {scan.error}", warning=True), *_history(past)]
        return Card(title, detail, "?", "no grade", "none", [], said, scan.mode)
    scores = {label: rating.scores[key] for key, label in wording.SCORE_LABELS.items()}
    bars = [
        Bar(label, score, "good" if score > 80 else "fair" if score >= 50 else "bad")
        for label, score in scores.items()
    ]
    distrusted = rating.grade != rating.grade_trust_ignored
    caption = f"{rating.grade_trust_ignored} if trust is ignored" if distrusted else ""
    body = list(_body(scan, scan.facts, past))
    if rating.reasons:
        body.insert(0, Bullets([str(reason) for reason in rating.reasons]))
    tone = wording.tone_of(rating.grade)
    return Card(title, detail, rating.grade, caption, tone, bars, body, scan.mode)


def _body(scan: Scan, facts: ServerFacts, past: Sequence[GradePeriod]) -> Iterator[Block]:
    if has_fallen(past):
        before, now = past[-2:]
        yield Paragraph(
            f"The grade fell from {before.grade} to {now.grade} in run {now.since.run}.",
            warning=True,
        )
    yield _clients(scan, "real")
    yield Fold(
        f"Simulated clients: {wording.tally(scan, 'simulated')}", [_clients(scan, "simulated")]
    )
    yield Facts("Protocols, suites and certificate", list(_facts(facts)))
    if scan.not_checked:
        yield Fold(f"What this {scan.depth} scan left out", [Bullets(scan.not_checked)])
    if len(past) > 1:
        yield from _history(past)


def _clients(scan: Scan, kind: str) -> Table:
    rows = [
        [
            Entry(client.name, [client.version] if client.version else []),
            Entry(client.result, colour=_RESULT_COLOURS[client.result]),
            Entry(client.detail),
        ]
        for client in scan.clients
        if client.kind == kind
    ]
    headings = [f"{kind.capitalize()} client", "Result", "Detail"]
    return Table("", headings, rows, name=f"{kind} clients {scan.subject}")


def _facts(facts: ServerFacts) -> Iterator[tuple[str, str]]:
    yield from describe(facts).items()
    yield "Tested for", ", ".join(n for n, found in facts.vulnerable.items() if found is not None)
    for each in facts.certificates:
        lines = [each.subject, f"for {', '.join(each.names)}", f"issued by {each.issuer}"]
        lines += [f"until {each.not_after:%Y-%m-%d}", f"SHA-256 {each.sha256}"]
        yield "Certificate", "\n".join(lines)


def _history(past: Sequence[GradePeriod]) -> Iterator[Block]:
    rows = [
        [Entry(period.grade), Entry(when(period.since.found.time)), Entry(period.since.run)]
        for period in past
    ]
    if rows:
        summary = "History: " + " \N{RIGHTWARDS ARROW} ".join(period.grade for period in past[-8:])
        name = f"grades {past[0].since.found.subject}"
        yield Fold(summary, [Table("", ["Grade", "Since", "Run"], rows, name=name)])
