"""Installing the timer with stand-ins for systemctl and loginctl. systemd reads its calendar."""

import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.workflows.nightly import schedule, timer

LOGINCTL = """\
case "$*" in
*enable-linger*) [ ! -e denied ] || { echo Access denied >&2; exit 1; }; touch lingers ;;
*) [ -e lingers ] && echo yes || echo no ;;
esac
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    for name, script in {"systemctl": "", "loginctl": LOGINCTL}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr(timer, "_is_root", lambda: False)
    monkeypatch.setattr(timer, "_SYSTEMD_RUNS", tmp_path)

    def installed(at="02:30"):
        timer.install_timer(Lab(tmp_path / "lab"), at, [])
        return next(tmp_path.glob("systemd/user/*.timer")).read_text()

    return installed


@pytest.mark.parametrize("name", ["BECOME_PASS", "VAULT_PASSPHRASE", "VAULT_KEY", "CLIENT_SECRET"])
def test_no_secret_among_ansibles_variables_reaches_the_unit(install, monkeypatch, tmp_path, name):
    monkeypatch.setenv("ANSIBLE_ASK_PASS", "False")
    monkeypatch.setenv("ANSIBLE_HOST_KEY_CHECKING", "true")
    install()
    monkeypatch.setenv(f"ANSIBLE_{name}", "hunter2")
    with pytest.raises(UsageError, match=f"cannot keep ANSIBLE_{name}"):
        install()
    unit = next(tmp_path.glob("systemd/user/*.service")).read_text()
    assert "ANSIBLE_HOST_KEY_CHECKING=true" in unit
    assert "hunter2" not in unit


def starts_in_a_year(unit):
    events = re.findall(r"^OnCalendar=(.*)", unit, re.M)
    base = datetime.now(UTC).date() + timedelta(days=2)
    argv = ["systemd-analyze", "calendar", "--iterations=370", f"--base-time={base}", *events]
    said = subprocess.check_output(argv, text=True, env={"TZ": "UTC"})
    found = re.findall(r"(?:elapse|#\d+): \w+ (\S+ \S+) UTC", said)
    return sorted(datetime.fromisoformat(each).replace(tzinfo=UTC) for each in found)[:370]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it needs systemd's own reading")
@pytest.mark.parametrize(
    ("zone", "at", "moved"),
    [
        ("Europe/Berlin", "02:30", True),
        ("Europe/Berlin", "03:00", False),
        ("America/New_York", "02:00", True),
        ("Europe/London", "01:15", True),
        ("Europe/Helsinki", "03:59", True),
        ("America/Santiago", "00:00", True),
        ("Australia/Lord_Howe", "02:10", True),
        ("Asia/Tokyo", "02:30", False),
    ],
)
def test_it_starts_once_on_every_night_of_a_year(install, monkeypatch, zone, at, moved):
    monkeypatch.setenv("TZ", zone)
    starts = starts_in_a_year(install(at))
    assert len(starts) == 370
    assert all(23 <= (b - a) / timedelta(hours=1) <= 25 for a, b in pairwise(starts))
    others = [each for each in starts if f"{each.astimezone(ZoneInfo(zone)):%H:%M}" != at]
    assert len(others) in ((1, 2) if moved else (0,))


@pytest.mark.parametrize("zone", ["CET-1CEST,M3.5.0,M10.5.0/3", "Europe/Berlin"])
def test_a_zone_that_systemd_cannot_name_gets_a_time_in_utc(install, monkeypatch, tmp_path, zone):
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setattr(schedule, "_SYSTEM_ZONES", tmp_path)
    assert re.search(r"^OnCalendar=\*-\*-\* \d\d:\d\d:00 UTC$", install(), re.M)


def test_a_missed_night_is_made_up(install):
    assert "Persistent=true" in install().splitlines()


def test_lingering_is_turned_on(install, tmp_path):
    install()
    assert (tmp_path / "lingers").exists()


def test_without_lingering_nothing_is_installed(install, tmp_path):
    (tmp_path / "denied").touch()
    with pytest.raises(UsageError, match=r"(?s)sudo loginctl enable-linger .*Access denied"):
        install()
    assert not (tmp_path / "systemd").exists()
    (tmp_path / "lingers").touch()
    assert install()
