"""The history's alarms and charts, as `check` and the report have them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from smmlab.core.errors import UsageError
from smmlab.core.text import escape_controls
from smmlab.report.history.alarms import accept_alarms, review
from smmlab.report.sections.trends import TITLE, trend_blocks
from smmlab.report.text import alarm_wording as wording
from smmlab.results.annotations import set_aside_remark
from smmlab.web.background import WAIT_SECONDS, Answer
from smmlab.web.report_view import View, format_version, views
from smmlab.web.site import Site, current_site

pages = Blueprint("trends", __name__)
_LONGEST_NOTE = 2000
_HOUR = 3600


@dataclass(frozen=True)
class History:
    """In words, as a year's series take much memory."""

    alarms: list[dict[str, object]]
    silences: list[str]
    remarks: list[str]
    view: View


@pages.get("/trends")
def index() -> str | Response:
    site = current_site()
    if "file" in request.args:
        found = history(site, wait=None).value or abort(404, "The history cannot be read.")
        return found.view.download(request.args["file"])
    return render_template("trends.html", answer=history(site), longest_note=_LONGEST_NOTE)


@pages.post("/trends/<alarm>/accept")
def accept(alarm: str) -> Response:
    site, note = current_site(), escape_controls(request.form.get("note", "").strip())
    if len(note) > _LONGEST_NOTE:
        raise UsageError(f"a note may have up to {_LONGEST_NOTE:,} characters")
    accept_alarms(site.lab, review(site.lab), [alarm], note)
    site.background.forget("trends")  # which would show the alarm as open for a moment more
    return redirect(url_for(".index"), 303)


def history(site: Site, wait: float | None = WAIT_SECONDS) -> Answer[History]:
    def make() -> Iterator[History]:
        found = review(site.lab)
        alarms: list[dict[str, object]] = [
            {
                "id": alarm.id,
                "headline": wording.headline(alarm),
                "details": list(wording.details(alarm)),
                "run": alarm.typical.first.run.id,
                "provisional": alarm.provisional,
                "accepted": alarm.acceptance is not None,
            }
            for alarm in (*found.alarms, *found.accepted)
        ]
        silences = list(map(wording.silence, found.silences))
        if found.no_night_since:
            silences.append(wording.stopped(found.no_night_since))
        blocks = list(trend_blocks(found, []))
        remarks = [wording.CALM] * found.is_calm + [set_aside_remark(site.lab)]
        remarks += wording.coverage(found) if found.series and not blocks else []
        for view in views(site, [(TITLE, blocks)] if blocks else [], "/trends"):
            yield History(alarms, silences, list(filter(None, remarks)), view)

    # The clock alone can show that the nights have stopped.
    version = site.results.version, format_version(site), time.time() // _HOUR
    return site.background.get("trends", version, make, wait)
