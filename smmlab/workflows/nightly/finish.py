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
from smmlab.workflows.nightly.record import Logbook
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.summary import News


def end_night(
    logbook: Logbook, settings: Settings, found: Review | None, *, measured: bool
) -> News:
    """The heartbeat is withheld where its absence may be the only news of trouble."""
    figures = []
    with logbook.stage("figures"):
        figures = night_figures(logbook.lab, logbook.night, found) if found else []
    write_outputs(logbook, found, figures)
    news, delivered = _outgoing_news(logbook, found, figures), True
    if news.night.failures or news.unannounced:
        text = news.text(news.unannounced)
        senders = notify.channels(logbook.lab, settings, news.title, text, news.facts())
        sent = [_tried(logbook, name, send) for name, send in senders.items()]
        delivered = all(sent)
        if any(sent):
            marks = (mark for alarm in news.unannounced for mark in alarm.marks)
            logbook.amend(notified=tuple(marks))
    if (address := settings.heartbeat) and measured and delivered:
        _tried(logbook, "heartbeat", lambda: notify.ping(address))
    elif address:
        why = "a notification failed" if measured else "no host gave a valid sample"
        logbook.note("heartbeat", "skipped", f"withheld, as {why}")
    write_outputs(logbook, found, figures)
    return _outgoing_news(logbook, found, figures)


def refresh_report(logbook: Logbook) -> None:
    """Its top tells of the latest night. Only the stage `report` says why it cannot be made."""
    if (logbook.lab.results / "report").is_dir():
        with suppress(Exception):
            build_report(logbook.lab)


def _outgoing_news(logbook: Logbook, found: Review | None, figures: Sequence[HostFigures]) -> News:
    """night.json keeps the whole text."""
    night = logbook.night
    names = [each.host for each in night.verdicts if each.host]
    names += [run.partition("-")[2] for run in night.runs]
    verdicts = tuple(outgoing_verdict(each, names) for each in night.verdicts)
    return News(night.model_copy(update={"verdicts": verdicts}), found, figures)


def _tried(logbook: Logbook, name: str, send: Callable[[], None]) -> bool:
    with logbook.stage(name):
        send()
        logbook.note(name, "passed")
    return logbook.night.verdicts[-1].status == "passed"


def write_outputs(
    logbook: Logbook, found: Review | None, figures: Sequence[HostFigures] = ()
) -> None:
    """Also where a CI job can always find them."""
    if any(each.stage == "summary" for each in logbook.night.failures):
        return
    logbook.amend(finished=datetime.now(UTC))
    _write(logbook, _outgoing_news(logbook, found, figures))


def write_provisional_outputs(logbook: Logbook) -> None:
    """Should the night be killed, the last one's files must not pass for its own."""
    cause = "This night has not finished: it is still running, or was killed."
    unfinished = Verdict(stage="end", status="failed", detail=cause)
    _write(logbook, News(logbook.night.model_copy(update={"verdicts": (unfinished,)}), None))
    refresh_report(logbook)


def _write(logbook: Logbook, news: News) -> None:
    with logbook.stage("summary"):
        for folder in (night_folder(logbook.lab, news.night), logbook.lab.results / "nightly"):
            write_atomically(folder / "junit.xml", news.junit())
            write_atomically(folder / "summary.md", news.markdown())
            write_atomically(folder / "summary.json", json.dumps(news.facts(), indent=2) + "\n")
