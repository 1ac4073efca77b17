"""systemd's calendar events for one time of day, on every day."""

import os
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

_DAYS_AHEAD = 30 * 365
_SYSTEM_ZONES = Path("/usr/share/zoneinfo")


def calendar_events(at: str) -> list[str]:
    """systemd skips a time that the clocks jump over, so each such day has an event of its own.

    The zone is named, as those days would be wrong for any other that the machine is given later.
    """
    clock, today, name = time.fromisoformat(at), datetime.now(UTC).date(), _zone_name()
    if name is None:
        return [f"*-*-* {datetime.combine(today, clock).astimezone(UTC):%H:%M:%S} UTC"]
    zone = ZoneInfo(name)
    days = (today + timedelta(days=count) for count in range(_DAYS_AHEAD))
    starts = (datetime.combine(day, clock, zone) for day in days)
    skipped = [each.astimezone(UTC) for each in starts if not _exists(each)]
    return [f"*-*-* {clock} {name}", *(f"{each:%Y-%m-%d %H:%M:%S} UTC" for each in skipped)]


def _exists(moment: datetime) -> bool:
    return moment.astimezone(UTC).astimezone(moment.tzinfo).time() == moment.time()


def _zone_name() -> str | None:
    """None if the local zone is a rule or a copied file, and so has no name."""
    stated = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    if stated.startswith("/"):
        stated = str(Path(stated).resolve()).partition("/zoneinfo/")[2]
    # Python may have zones of its own, and systemd ignores an event in one that the system lacks.
    return stated if stated in available_timezones() and (_SYSTEM_ZONES / stated).exists() else None
