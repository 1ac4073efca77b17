"""How every night ends: its files, its notifications and the heartbeat."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from smmlab.core.files import write_atomically
from smmlab.report.history.alarms import Review
from smmlab.report.history.night_figures import HostFigures, night_figures
from smmlab.report.write_report import build_report
from smmlab.results.nights import Verdict, night_folder
from smmlab.results.outgoing import outgoing_verdict
from smmlab.workflows.nightly import notify
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.summary import NightSummary


def end_night(
    record: NightRecord, settings: Settings, found: Review | None, *, measured: bool
) -> NightSummary:
    """The heartbeat is withheld where its absence may be the only news of trouble."""
    figures = []
    with record.stage("figures"):
        figures = night_figures(record.lab, record.night, found) if found else []
    write_outputs(record, found, figures)
    summary, delivered = _outgoing_summary(record, found, figures), True
    if summary.night.failures or summary.unannounced:
        text = summary.text(summary.unannounced)
        senders = notify.channels(record.lab, settings, summary.title, text, summary.facts())
        sent = [_try_sending(record, name, send) for name, send in senders.items()]
        delivered = all(sent)
        if any(sent):
            marks = (mark for alarm in summary.unannounced for mark in alarm.marks)
            record.amend(notified=tuple(marks))
    if (address := settings.heartbeat) and measured and delivered:
        _try_sending(record, "heartbeat", lambda: notify.ping(address))
    elif address:
        why = "a notification failed" if measured else "no host gave a valid sample"
        record.note("heartbeat", "skipped", f"withheld, as {why}")
    write_outputs(record, found, figures)
    return _outgoing_summary(record, found, figures)


def refresh_report(record: NightRecord) -> None:
    """Its top tells of the latest night. Only the stage `report` says why it cannot be made."""
    if (record.lab.results / "report").is_dir():
        with suppress(Exception):
            build_report(record.lab)


def _outgoing_summary(
    record: NightRecord, found: Review | None, figures: Sequence[HostFigures]
) -> NightSummary:
    """night.json keeps the whole text."""
    night = record.night
    names = [each.host for each in night.verdicts if each.host]
    names += [run.partition("-")[2] for run in night.runs]
    verdicts = tuple(outgoing_verdict(each, names) for each in night.verdicts)
    return NightSummary(night.model_copy(update={"verdicts": verdicts}), found, figures)


def _try_sending(record: NightRecord, name: str, send: Callable[[], None]) -> bool:
    with record.stage(name):
        send()
        record.note(name, "passed")
    return record.night.verdicts[-1].status == "passed"


def write_outputs(
    record: NightRecord, found: Review | None, figures: Sequence[HostFigures] = ()
) -> None:
    """Also where a CI job can always find them."""
    if any(each.stage == "summary" for each in record.night.failures):
        return
    record.amend(finished=datetime.now(UTC))
    _write(record, _outgoing_summary(record, found, figures))


def write_provisional_outputs(record: NightRecord) -> None:
    """Should the night be killed, the last one's files must not pass for its own."""
    cause = "This night has not finished: it is still running, or was killed."
    unfinished = Verdict(stage="end", status="failed", detail=cause)
    _write(record, NightSummary(record.night.model_copy(update={"verdicts": (unfinished,)}), None))
    refresh_report(record)


def _write(record: NightRecord, summary: NightSummary) -> None:
    with record.stage("summary"):
        for folder in (night_folder(record.lab, summary.night), record.lab.results / "nightly"):
            write_atomically(folder / "junit.xml", summary.junit())
            write_atomically(folder / "summary.md", summary.markdown())
            write_atomically(folder / "summary.json", json.dumps(summary.facts(), indent=2) + "\n")
