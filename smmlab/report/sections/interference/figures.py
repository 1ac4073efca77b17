"""What the parts of this section share."""

from collections.abc import Sequence
from dataclasses import replace

from smmlab.report.analysis.interference import HostStudies, Place
from smmlab.report.blocks import Entry, Table
from smmlab.report.table_entries import estimate_entry
from smmlab.report.text import wording
from smmlab.results.published import publication
from smmlab.results.records import Level

PAPER = "delgado-2013"
ABSENT = Entry("not available", muted=True)


def published(table: str, row: Level) -> Sequence[float | None]:
    return publication(PAPER).tables[table].rows.get(str(row), ())


def source_entry(host: HostStudies, source: Level) -> Entry:
    return Entry(str(source), list(filter(None, [host.note_on(source)])))


def figure(place: Place | None, metric: str) -> Entry:
    """Shares are percentages."""
    if place is None:
        return Entry("not measured", muted=True)
    value = place.value(metric)
    if value is None:
        taken = place.study.values(place.cell)
        if taken and (smis := place.value("smis_per_second")) and not smis.high and "smi" in metric:
            return Entry("no SMIs", muted=True)
        if metric == "smi_time_p99" and place.value("smi_time_longest"):
            return Entry("under 100 SMIs", muted=True)
        return ABSENT if taken else Entry(wording.absence(place.study, place.cell), muted=True)
    shown = place.study.plan.metric(metric)
    entry = estimate_entry(value, shown.unit, shown.label)
    if "share" not in metric:
        return entry
    return replace(
        entry, text=f"{value.median:.1%}", notes=[wording.spread(value, "{:.1%}".format)]
    )


def table(
    host: HostStudies, caption: str, name: str, headings: Sequence[str], rows: list[list[Entry]]
) -> Table:
    source = wording.source(host.studies)
    if any("Published" in text for text in (*headings, *(row[0].text for row in rows))):
        source += " Published figures are those of Delgado and Karavanic (2013)."
    title = f"{caption}: {host.studies[0].host_label}"
    return Table(title, headings, rows, True, source, f"interference {host.name} {name}")
