"""Whether a lab is meant to run nightly, and has stopped."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

from pydantic import AwareDatetime

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.results import clock
from smmlab.results.nights import Night
from smmlab.results.records import FORMAT, Record
from smmlab.results.store import read_optional

_FILE = "schedule.json"
_DAY = timedelta(1)
_PUNCTUAL = timedelta(minutes=90)  # the clocks change by an hour, and CI starts late
_RECENT_DAYS = 14
MISSED = 2.5  # intervals, after which a night or a value is overdue


class Schedule(Record):
    """The last `nightly --install` or `--uninstall`."""

    format: int = FORMAT
    installed: bool
    time: AwareDatetime


def store_schedule(lab: Lab, *, installed: bool) -> None:
    schedule = Schedule(installed=installed, time=clock.now())
    write_atomically(lab.results / _FILE, schedule.file_text())


def nights_due(lab: Lab, nights: Sequence[Night]) -> tuple[datetime, timedelta] | None:
    """Since when the next night is awaited, and the usual interval. None if none is awaited."""
    starts = [night.started for night in nights if not clock.is_future(night.started)]
    schedule = read_optional(lab.results / _FILE, Schedule)
    changed = [schedule.time] if schedule and not clock.is_future(schedule.time) else []
    if schedule and schedule.installed:
        return (max(starts + changed), _DAY) if starts or changed else None
    if changed:
        starts = [time for time in starts if time > changed[0]]
    # Cron and CI leave no record but their nights, which begin at the same time of day.
    days = sorted({time.date(): time for time in reversed(starts)}.values())[-_RECENT_DAYS:]
    gaps = [later - earlier for earlier, later in pairwise(days)]
    regular = [gap for gap in gaps if abs(gap - max(1, round(gap / _DAY)) * _DAY) <= _PUNCTUAL]
    return (starts[-1], median_low(regular)) if len(regular) >= 2 else None
