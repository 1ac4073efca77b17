"""Scans in the terminal. Everything goes through Text, so that none of it is read as markup."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from smmlab.report.analysis.scans import describe, differences
from smmlab.report.text import scan_wording as wording
from smmlab.results.machine_kind import with_kind
from smmlab.results.scans import NO_COMMON_PROTOCOL, Rating, Scan

_COLOURS = {"good": "green", "fair": "yellow", "bad": "red"}
_RESULT_STYLES = {"passed": "green", "failed": "red", "not run": "dim"}


def scan_summary(scans: Sequence[Scan]) -> RenderableType:
    """A line for each of the lab's servers."""
    hosts = (list(row) for _, row in groupby(scans, key=lambda scan: scan.host))
    return Group(*(part for host in hosts for part in _host(host)), *_footnotes(scans))


def scan_details(scan: Scan) -> RenderableType:
    assert scan.rating
    assert scan.facts
    scores = (f"{label} {scan.rating.scores[key]}" for key, label in wording.SCORE_LABELS.items())
    facts = _table("Found", "")
    for row in describe(scan.facts).items():
        facts.add_row(*map(Text, row))
    clients = _table("Client", "Result", "")
    for client in scan.clients:
        name = Text.assemble(client.name, (f" {client.version or ''}".rstrip(), "dim"))
        name.append(" *" if client.kind == "simulated" else "", "dim")
        clients.add_row(
            name, Text(client.result, _RESULT_STYLES[client.result]), Text(client.detail)
        )
    return Group(
        Text.assemble("\n", (scan.title, "bold"), ": ", _grade(scan.rating)),
        Text(", ".join(scores)),
        *(Text(f"- {reason}") for reason in scan.rating.reasons),
        facts,
        clients,
        Text("* a simulated handshake, which verifies no certificate", style="dim"),
        *_footnotes([scan]),
    )


def _host(scans: Sequence[Scan]) -> Iterator[RenderableType]:
    title = with_kind(f"Scan of {scans[0].host}", scans[0].kind)
    yield Text.assemble("\n", (title, "bold"))
    graded = [scan for scan in scans if scan.rating]
    table = _table("Mode", "Grade", "Real clients", "Simulated clients")
    notes: dict[str, list[str]] = {}
    for scan in scans:
        tallies = (Text(wording.tally(scan, kind)) for kind in ("real", "simulated"))
        table.add_row(Text(scan.mode or "all"), _grade(scan.rating), *tallies)
        for note in _notes(scan):
            notes.setdefault(note, []).append(scan.mode or "all")
    yield table
    for note, modes in notes.items():
        everywhere = len(modes) == len(scans)
        yield Text(f"- {note}" if everywhere else f"- {', '.join(modes)}: {note}")
    if len(graded) > 1:
        yield Text(wording.comparison(differences(graded)))


def _notes(scan: Scan) -> Iterator[str]:
    yield from map(str, scan.rating.reasons if scan.rating else [scan.error])
    for client in scan.clients:
        if client.result != "passed" and not client.detail.startswith(NO_COMMON_PROTOCOL):
            yield f"{client.name} {client.result}: {client.detail}"


def _footnotes(scans: Sequence[Scan]) -> Iterator[Text]:
    lines = [wording.left_out(scan) for scan in scans if scan.not_checked]
    if any(scan.rating for scan in scans):
        lines.append(f"{wording.disclaimer(scans)} It lacks: {'; '.join(wording.LACKS)}.")
    yield from (Text(line, style="dim") for line in dict.fromkeys(lines))


def _grade(rating: Rating | None) -> Text:
    if rating is None:
        return Text("no grade", style="red")
    grade = Text.assemble((rating.grade, f"bold {_COLOURS[wording.tone_of(rating.grade)]}"))
    if rating.grade != rating.grade_trust_ignored:
        grade.append(f" ({rating.grade_trust_ignored} if trust is ignored)")
    return grade


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table
