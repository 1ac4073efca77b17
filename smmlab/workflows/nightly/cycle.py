"""One night, from converging the lab to the heartbeat."""

import time
from collections.abc import Sequence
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
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.stages import HostStages
from smmlab.workflows.nightly.summary import NightSummary
from smmlab.workflows.nightly.tidy import tidy_results

# Of the budget, for what follows the hosts' stages.
_RESERVE_SHARE, _MOST_RESERVE_SECONDS = 0.1, 600


def run_night(
    record: NightRecord, settings: Settings, limit: str | None, flags: Sequence[str]
) -> NightSummary:
    lab = record.lab
    reserve = min(settings.budget * _RESERVE_SHARE, _MOST_RESERVE_SECONDS)
    stages = HostStages(record, settings, time.monotonic() + settings.budget - reserve, flags)
    write_provisional_outputs(record)
    with record.stage("tidy"):
        tidy_results(record, settings)
    try:
        with record.stage("start"):
            require_room(lab)
            for name in settings.experiments:
                load_experiment(name, lab)
            stages.run(limit)
    except KeyboardInterrupt:
        write_outputs(record, None)
        raise
    with record.stage("last night"):
        earlier = [night for night in read_nights(lab) if night.started < record.night.started]
        if earlier and not earlier[-1].finished:
            record.note("last night", "failed", f"{earlier[-1].id} did not finish")
    record.amend(finished=datetime.now(UTC))  # or the review would take it for a killed one
    failures_reported = len(record.night.failures)
    with record.stage("report"):
        if record.night.runs:
            record.note("report", "passed", str(build_report(lab).relative_to(lab.root)))
    found = None
    with record.stage("check"):
        found = review(lab)
        record.note("check", "passed", " ".join(coverage(found)))
    summary = end_night(record, settings, found, measured=stages.measured)
    if not record.night.runs or len(record.night.failures) > failures_reported:
        refresh_report(record)
    return summary
