"""However a run is cut short, it leaves no process, and `--resume` finishes it."""

import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from smmlab.ansible.playbook import run_playbook
from smmlab.core.places import ASSETS
from smmlab.measure.order import repetitions_of
from smmlab.measure.runner import INTERRUPTED
from smmlab.results.records import Imported
from tests.end_to_end.faults.room import (
    GATE,
    GOVERNOR,
    SAMPLES,
    STALL,
    WARM_UPS,
    calls,
    kill,
    plant,
    until,
)

slow = pytest.mark.slow


def victims(room, command, who):
    ours = room.processes()
    playbook = int(subprocess.check_output(["pgrep", "--parent", str(command.pid)]))
    assert "smmlab.ansible.launcher" in ours[playbook]
    groups = {"command": [command.pid], "playbook": [playbook], "both": [command.pid, playbook]}
    return groups.get(who, ours)


def assert_nothing_is_left(room, host):
    until(lambda: not room.processes() and not host.processes(), 60)
    assert host.path(GOVERNOR).read_text() == "powersave\n"


@pytest.mark.parametrize(
    "who", ["both", *(pytest.param(who, marks=slow) for who in ("command", "playbook", "all"))]
)
def test_after_sigkill_nothing_is_left_and_resume_finishes_the_plan(room, host, who):
    command = room.start_stalled(host)
    assert host.path(GOVERNOR).read_text() == "performance\n"
    kill(*victims(room, command, who))
    assert command.wait() == (1 if who == "playbook" else -signal.SIGKILL)
    assert who != "playbook" or "run --resume" in command.said()
    assert_nothing_is_left(room, host)
    ((folder, run),) = room.runs()
    stored = folder.path / "samples.jsonl"
    before = stored.read_bytes()
    assert before.count(b"\n") == 3
    stored.write_bytes(before + before[:40])  # a torn line

    assert "lacks 3 samples on a" in room.resume()

    room.assert_whole("a")
    assert stored.read_bytes().startswith(before)
    order = repetitions_of(run.plan, run.seed)
    planned = [cell for _ in range(3) for _, cells in next(order) for cell in cells]
    assert [sample.factors for sample in folder.read_samples()] == planned
    assert [sample.flags for sample in folder.read_samples()] == [[], [], [], [INTERRUPTED], [], []]
    so_far = calls(host)
    assert "has nothing left" in room.resume()
    assert calls(host) == so_far


@slow
def test_ctrl_c_gives_the_command_that_finishes_every_unfinished_run(room, host):
    for name in ("second", "third"):
        room.experiment(name)
    command = room.start_stalled(host, "trial", "second", "third", after=SAMPLES + WARM_UPS + 2)
    os.killpg(command.pid, signal.SIGINT)
    assert command.wait() == 130
    assert not room.processes()
    assert_nothing_is_left(room, host)
    program, *words = shlex.split(command.said().partition("To take the rest: ")[2])
    assert (program, words[:3]) == ("smmlab", ["-C", str(room.lab.root), "run"])
    assert [word.rpartition("-")[2] for word in words[4::2]] == ["second", "third"]
    room.run(*words[2:])
    room.assert_whole("a")
    assert not [s for folder, _ in room.runs() for s in folder.read_samples() if s.flags]


@slow
def test_a_deadline_stops_the_playbook_and_a_plain_playbook_resumes(room, host, monkeypatch):
    plant(host, WARM_UPS + 2, STALL)
    monkeypatch.setenv("TEST_MARK", room.environment["TEST_MARK"])
    variables = {"bench_experiments": ["trial"]}
    outcome = run_playbook(room.lab, "run", variables, deadline=time.monotonic() + 20)
    assert (host.folder / "stalled").exists()
    assert (outcome.timed_out, outcome.exit_status) == (True, 1)
    assert_nothing_is_left(room, host)
    ((run,),) = outcome.answers["runs"]
    argv = [sys.executable, "-m", "ansible.cli.playbook", "-i", room.lab.inventory]
    argv += ["-e", f"bench_resume={run}", ASSETS / "playbooks/run.yml"]
    room.environment["ANSIBLE_CONFIG"] = str(ASSETS / "ansible.cfg")
    plain = room.start_program(argv)
    assert plain.wait() == 0, plain.said()
    room.assert_whole("a")
    assert_nothing_is_left(room, host)
    assert host.path("/var/lib/smmlab/leases/machine.beat").read_text().split()[2] == "released"


@slow
def test_resume_refuses_other_firmware_and_boots_a_host_that_is_off(rooms, host):
    room = rooms(f"{host.line} {host.switch}")
    command = room.start_stalled(host)
    command.send_signal(signal.SIGINT)
    command.wait()
    ((folder, before),) = room.runs()
    host.press("off")
    (host.folder / "firmware").write_text("stock-2\n")
    assert "firmware was stock-1 and is now stock-2" in room.resume(status=2)
    assert folder.read_run() == before
    assert len(list(folder.read_samples())) == 3
    host.press("off")
    (host.folder / "firmware").write_text("stock-1\n")
    room.resume()
    room.assert_whole("a")


@slow
@pytest.mark.parametrize("after", [5, 14])
def test_a_pilot_is_honoured_whether_or_not_it_had_decided(room, host, after):
    room.experiment("trial", "precision: 2%")
    command = room.start_stalled(host, after=after)
    command.send_signal(signal.SIGINT)
    command.wait()
    ((folder, before),) = room.runs()
    assert bool(before.pilots) == (after > 12)
    room.resume()
    room.assert_whole("a")
    pilots = folder.read_run().pilots
    assert pilots["a"].repetitions > 7
    assert before.pilots in ({}, pilots)


@slow
def test_resume_names_what_it_cannot_finish(room, host):
    command = room.start_stalled(host)
    command.send_signal(signal.SIGINT)
    command.wait()
    ((folder, run),) = room.runs()
    assert "lacks 3 samples on a" in room.resume("--dry-run")
    assert "there is no run" in room.run("run", "--resume", "nonesuch", status=2)
    assert "repeat --resume" in room.resume("trial", status=2)
    folder.write_run(run.model_copy(update={"hosts": ["a", "gone"]}))
    assert "no longer lists gone" in room.resume(status=1)
    folder.write_run(run.model_copy(update={"imported": Imported(source="bundle", label="x")}))
    assert "was imported" in room.resume(status=2)


ON_A_SMALL_DISK = """
disk=$1 && shift
cp -a "$disk" "$disk.copy"
mount -t tmpfs -o size=4m tmpfs "$disk" && cp -a "$disk.copy/." "$disk"
cd "$disk"
"$@" run trial
echo "first status $?"
rm filler
"$@" run --resume results/*-trial || exit
cp -a results "$disk.copy"
"""


@slow
def test_a_full_disk_is_named_and_the_run_can_be_resumed(room, host):
    script = ["unshare", "--mount", "sh", "-c", ON_A_SMALL_DISK, "sh", room.lab.root]
    plant(host, WARM_UPS + 4, GATE)
    command = room.start_program([*script, *room.lab.command()])
    until((host.folder / "stalled").exists)
    filler = f"/proc/{command.pid}/root{room.lab.root}/filler"
    full = subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "count=9999"], capture_output=True)
    assert b"No space left" in full.stderr
    (host.folder / "stalled").unlink()
    assert command.wait() == 0, command.said()
    first, _, _ = command.said().partition("first status 1")
    assert "cannot store results in" in first
    assert "No space left on device" in first
    assert "To take the rest: smmlab run --resume" in first
    assert "Traceback" not in first
    room.lab.root.with_suffix(".copy").joinpath("results").rename(room.lab.results)
    room.assert_whole("a")


@slow
def test_a_host_that_is_behind_its_sources_may_finish_a_run_but_not_begin_one(hosts, rooms):
    begun, refused = hosts("a", "b")
    room = rooms(begun.line, refused.line.replace("=none", "=nginx"))
    process = room.start_stalled(begun)
    kill(process.pid, number=signal.SIGINT)
    process.wait()
    room.lab.inventory.write_text(room.lab.inventory.read_text().replace("=none", "=nginx"))

    assert "b is behind its sources" in room.resume(status=2)

    room.assert_whole("a")
    assert "b" not in calls(refused)
