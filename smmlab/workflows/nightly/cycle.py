"""One night, from converging the lab to the heartbeat."""

import time
from datetime import UTC, datetime

from smmlab.analysis.history.alarms import review
from smmlab.experiment.loading import load_experiment
from smmlab.nightly.ending import (
    end_night,
    refresh_report,
    write_outputs,
    write_provisional_outputs,
)
from smmlab.nightly.health import require_room
from smmlab.nightly.hosts import HostStages
from smmlab.nightly.logbook import Logbook
from smmlab.nightly.news import News
from smmlab.nightly.settings import Settings
from smmlab.nightly.tidy import tidy_results
from smmlab.report.alarm_wording import coverage
from smmlab.report.build import build_report
from smmlab.results.nights import read_nights

# Of the budget, for what follows the hosts' stages.
_RESERVE_SHARE, _MOST_RESERVE_SECONDS = 0.1, 600


def run_night(logbook: Logbook, settings: Settings, limit: str | None, verbose: int) -> News:
    lab = logbook.lab
    reserve = min(settings.budget * _RESERVE_SHARE, _MOST_RESERVE_SECONDS)
    stages = HostStages(logbook, settings, time.monotonic() + settings.budget - reserve, verbose)
    write_provisional_outputs(logbook)
    with logbook.stage("tidy"):
        tidy_results(logbook, settings)
    try:
        with logbook.stage("start"):
            require_room(lab)
            for name in settings.experiments:
                load_experiment(name, lab)
            stages.run(limit)
    except KeyboardInterrupt:
        write_outputs(logbook, None)
        raise
    with logbook.stage("last night"):
        earlier = [night for night in read_nights(lab) if night.started < logbook.night.started]
        if earlier and not earlier[-1].finished:
            logbook.note("last night", "failed", f"{earlier[-1].id} did not finish")
    logbook.amend(finished=datetime.now(UTC))  # or the review would take it for a killed one
    failures_reported = len(logbook.night.failures)
    with logbook.stage("report"):
        if logbook.night.runs:
            logbook.note("report", "passed", str(build_report(lab).relative_to(lab.root)))
    found = None
    with logbook.stage("check"):
        found = review(lab)
        logbook.note("check", "passed", " ".join(coverage(found)))
    news = end_night(logbook, settings, found, measured=stages.measured)
    if not logbook.night.runs or len(logbook.night.failures) > failures_reported:
        refresh_report(logbook)
    return news
