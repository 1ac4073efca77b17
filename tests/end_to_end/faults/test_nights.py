"""Whole nights, on sshd hosts."""

import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from smmlab.core.errors import LabError
from smmlab.core.packages import NO_UPGRADES_VARIABLE, refuse_upgrades
from smmlab.results.nights import read_nights
from tests.end_to_end.faults.room import STALL, WARM_UPS, plant, until
from tests.end_to_end.faults.test_lost_hosts import IMPATIENT
from tests.workflows.nightly.listeners import web_server

SECRET = "s3cr3t-0f-th3-h00k"


@pytest.fixture
def web():
    with web_server() as server:
        yield server


def configure(room, web, more=""):
    hooks = f"webhook: {{env: HOOK}}\nheartbeat: {web.address}/beat\n"
    (room.lab.root / "nightly.yml").write_text(f"experiments: trial\n{hooks}{more}")
    kept = {name: os.environ[name] for name in ("PYTHONPATH", "HOME") if name in os.environ}
    mark = {"TEST_MARK": room.environment["TEST_MARK"], "HOOK": f"{web.address}/{SECRET}"}
    room.environment = {"PATH": "/usr/bin:/bin", **kept, **mark}


def verdicts(room):
    return {(each.stage, each.host): each for each in read_nights(room.lab)[-1].verdicts}


def failed(room):
    return {name: each.detail for name, each in verdicts(room).items() if each.status == "failed"}


def paths(web):
    return [path for _, path, *_ in web.requests]


def test_a_silent_host_is_an_alarm_and_the_others_go_on(hosts, rooms, web):
    good, broken = hosts("good", "broken")
    plant(broken, "each", "echo the disk is on fire; exit 3")
    room = rooms(good.line, broken.line)
    configure(room, web)
    said = room.run("nightly", status=1)
    room.assert_whole("good")
    assert list(failed(room)) == [("measure", "broken")]
    assert "MiB free" in verdicts(room)["health", "good"].detail
    attested = verdicts(room)["attest", "good"]
    assert (attested.status, attested.detail) == ("skipped", "it has no TPM 2.0")
    assert paths(web) == [f"/{SECRET}", "/beat"]
    assert "No valid samples: the command failed with status 3" in web.requests[0][2].decode()
    assert (
        ElementTree.parse(room.lab.results / "nightly/junit.xml").getroot()[0].get("failures")
        == "1"
    )
    assert "trial on good" in (room.lab.results / "report/index.html").read_text()
    files = [p for f in (room.lab.results, room.lab.logs) for p in f.rglob("*") if p.is_file()]
    assert SECRET not in said + "".join(path.read_text(errors="replace") for path in files)
    assert (
        json.loads(room.lab.run("check", "--json", status=1).stdout)["silent"][0]["host"]
        == "broken"
    )
    assert room.processes() == {}


@pytest.mark.slow
def test_a_good_night_only_pings(room, web):
    configure(room, web)
    assert "all is well" in room.run("nightly")
    assert paths(web) == ["/beat"]
    room.run("nightly", "--test-notify")
    assert b"a test" in web.requests[1][2]


@pytest.mark.slow
def test_a_night_that_outruns_its_budget_is_stopped_and_can_be_finished(room, host, web):
    configure(room, web)
    plant(host, WARM_UPS + 3, STALL)
    room.run("nightly", "--budget", "100s", status=1)
    assert "the budget of 100 s ran out" in failed(room)["measure", "a"]
    assert "not started" in failed(room)["scan", None]
    assert room.processes() == {}
    room.resume()
    room.assert_whole("a")


@pytest.mark.slow
def test_a_night_that_is_stopped_says_so_and_sends_nothing(room, host, web):
    configure(room, web)
    plant(host, WARM_UPS + 3, STALL)
    process = room.start("nightly")
    until((host.folder / "stalled").exists)
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 130
    assert (list(failed(room)), paths(web), room.processes()) == ([("measure", None)], [], {})


@pytest.mark.slow
def test_a_busy_lab_is_notified(room, host, web):
    configure(room, web, "wait: 1s")
    room.start_stalled(host)
    room.run("nightly", status=1)
    assert "is in use by `smmlab" in failed(room)["converge", None]
    assert paths(web) == [f"/{SECRET}"]


def test_a_bad_ref_or_experiment_is_notified(rooms, web):
    room = rooms()
    configure(room, web, "repository: .")
    assert "is not a git repository" in room.run("nightly", "--ref", "main", status=2)
    (room.lab.experiments / "trial.yml").write_text("tool: nonesuch")
    assert "trial.yml" in room.run("nightly", status=1)
    assert paths(web) == [f"/{SECRET}"] * 2
    (room.lab.root / "nightly.yml").write_text("budget: soon")
    room.run("nightly", status=2)
    assert "budget: write it" in (room.lab.results / "nightly/summary.md").read_text()


@pytest.mark.slow
def test_a_night_does_not_flash_a_laptop_whatever_the_inventory_says_of_yes(rooms, host, web):
    programmer = "flash_programmer=dummy:emulate=MX25L6436,image=chip.bin flash_host=localhost"
    line = host.line.replace("firmware_source=stock", "firmware_source=coreboot")
    room = rooms(f"{line} {programmer} flash_chip=MX25L6405D flash_yes=true")
    configure(room, web)
    room.run("nightly", status=1)
    assert "flash_unattended=true" in failed(room)["converge", "a"]
    assert not list(room.lab.root.rglob("chip.bin"))


def test_a_night_installs_nothing_that_would_upgrade_a_package(monkeypatch):
    plan = "Inst libssl3 [3.0.1] (3.0.2 Debian:12 [amd64])\nInst new (1 Debian:12 [amd64])\n"
    refuse_upgrades(["new"], lambda _: plan)
    monkeypatch.setenv(NO_UPGRADES_VARIABLE, "1")
    refuse_upgrades(["new"], lambda _: plan.partition("\n")[2])
    with pytest.raises(LabError, match="installing new would upgrade libssl3, which"):
        refuse_upgrades(["new"], lambda _: plan)


@pytest.mark.slow
def test_a_killed_night_shows_and_its_run_still_counts(room, host, web):
    configure(room, web)
    plant(host, WARM_UPS + 3, STALL)
    process = room.start("nightly")
    until((host.folder / "stalled").exists)
    process.kill()
    until(lambda: not room.processes())
    assert "has not finished" in (room.lab.results / "nightly/summary.md").read_text()
    room.resume()
    assert "was killed" in room.run("check")
    room.run("nightly", status=1)
    assert list(failed(room)) == [("last night", None)]
    assert "2 of 2 series judged" in room.run("check")


@pytest.mark.slow
def test_a_host_that_hung_between_nights_is_cycled_if_it_is_ours_alone(hosts, rooms, web):
    ours, shared = hosts("ours", "shared")
    lines = f"{ours.line} {ours.switch} power_exclusive=true", f"{shared.line} {shared.switch}"
    room = rooms(*lines, more=IMPATIENT)
    configure(room, web)
    for machine in (ours, shared):
        inside = ["nsenter", f"--target={machine._pid}", "--net"]
        subprocess.run([*inside, "ip", "link", "set", "lo", "down"], check=True)
    room.run("nightly", status=1)
    assert (ours.events, shared.events) == (["off", "on"], [])
    assert "was power-cycled" in verdicts(room)["converge", "ours"].detail
    assert "power_exclusive=true" in failed(room)["converge", "shared"]
    room.assert_whole("ours")
