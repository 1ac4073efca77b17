"""The top of the findings: the latest night's verdict, and how its main figures have moved."""

from collections.abc import Iterator

from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import Block, Bullets, Entry, Fold, Paragraph
from smmlab.report.history.alarms import Review
from smmlab.report.history.night_figures import night_figures
from smmlab.report.text import wording
from smmlab.report.text.night_wording import figures_line, verdict
from smmlab.results.labels import counted
from smmlab.results.nights import Night

_MOST_HOSTS = 2  # the first screen must also hold the answers
_MOST_FAILURES = 4


def night_blocks(results: Selection) -> Iterator[Block]:
    review = results.history
    if not review or not review.nights:
        return
    night = review.nights[-1]
    # A page is read long after it is made, so it gives the date and never says "last night".
    began = f"The night of {wording.when(night.started)}"
    if not night.finished:
        yield Paragraph(
            f"{began} has not finished: it is still running, or was killed.", warning=True
        )
        return
    yield _verdict(began, night, review)
    found = night_figures(results.lab, night, review)
    before = review.night_before(night)
    lines = [Entry(figures_line(each, before), host=each.cost.study.host) for each in found]
    if lines:
        yield Bullets(lines[:_MOST_HOSTS])
    if rest := lines[_MOST_HOSTS:]:
        yield Fold(counted(len(rest), "more host"), [Bullets(rest)])


def _verdict(began: str, night: Night, review: Review) -> Paragraph:
    """A run by hand since then is no part of the night."""
    own = [alarm for alarm in review.alarms if night.finished and alarm.since <= night.finished]
    confirmed = [alarm for alarm in own if not alarm.provisional]
    said = [f"{began}: {verdict(night, confirmed)}."]
    if failed := [each.title for each in night.failures]:
        named = failed[:_MOST_FAILURES]
        if len(failed) > _MOST_FAILURES:
            named.append("more")
        said.append(f"What failed: {wording.listed(named)}. See results/{night.id}/summary.md.")
    if unsure := len(own) - len(confirmed):
        said.append(f"Another night must confirm {counted(unsure, 'provisional drop')}.")
    if review.no_night_since:
        said.append("No night has run since, though one was due.")
    return Paragraph(" ".join(said), warning=bool(failed or confirmed or review.no_night_since))
