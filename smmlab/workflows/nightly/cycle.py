"""One night, from converging the lab to the heartbeat."""

import time
from datetime import UTC, datetime

from smmlab.experiment.load import load_experiment
from smmlab.report.history.alarms import review
from smmlab.report.text.alarm_wording import coverage
from smmlab.report.write_report import build_report
from smmlab.results.nights import read_nights
from smmlab.workflows.nightly.finish import (
    end_night,
    refresh_report,
    write_outputs,
    write_provisional_outputs,
)
from smmlab.workflows.nightly.health import require_room
from smmlab.workflows.nightly.record import Logbook
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.stages import HostStages
from smmlab.workflows.nightly.summary import News
from smmlab.workflows.nightly.tidy import tidy_results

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
