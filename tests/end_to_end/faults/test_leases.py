"""Two labs, or two controllers, that want one host."""

import getpass
import json
import signal

import pytest

from smmlab.ansible.playbook import hold_lab, run_playbook
from tests.end_to_end.faults.room import GATE, calls, kill, until

slow = pytest.mark.slow
BRIEF = "[all:vars]\nlease_seconds=6"


def test_a_busy_host_names_its_holder_and_stops_no_other(hosts, rooms):
    shared, free = hosts("shared", "free")
    first = rooms(shared.line, name="first")
    second = rooms(shared.line.replace("shared", "alias", 1), free.line, name="second")
    holder = first.start_stalled(shared, how=GATE, elsewhere=True)
    so_far = calls(shared).count("shared")

    said = second.run("run", "trial", status=1)

    assert f"alias is leased by {getpass.getuser()} on elsewhere, for `smmlab -C " in said
    assert "run trial` (process " in said
    assert calls(shared).count("shared") == so_far
    second.assert_whole("free")
    ((_, run),) = second.runs()
    waiter = second.start("run", "--resume", run.id, "--wait", "5min")
    until(lambda: "waiting, as alias is leased" in waiter.said())
    (shared.folder / "stalled").unlink()
    assert (holder.wait(), waiter.wait()) == (0, 0), waiter.said()
    first.assert_whole("shared")
    second.assert_whole("alias", "free")


@slow
def test_each_command_heeds_a_lease_that_is_held_between_playbooks(rooms, host):
    first, second = (rooms(host.line, name=name, more=BRIEF) for name in ("first", "second"))
    with hold_lab(first.lab):
        assert run_playbook(first.lab, "converge", {}).exit_status == 0
        for command in ("up", "flash", "restore", "run trial", "scan", "audit"):
            assert "a is leased by" in second.run(*command.split(), status=2)
        assert "waits longer" in second.run("run", "trial", "--wait", "8", status=2)
        assert json.loads(second.run("status", "--json"))[0]["state"] == "up"
        assert "is in use by" in first.run("down", "--wait", "1s", status=2)
        patient = first.start("down", "--wait", "5min")
        until(lambda: "Waiting" in patient.said())
        assert run_playbook(first.lab, "run", {"bench_experiments": ["trial"]}).exit_status == 0
    assert patient.wait() == 0
    second.run("run", "trial")


@slow
def test_a_lease_outlives_a_reboot(rooms, host):
    first, second = (rooms(host.line, name=name, more=BRIEF) for name in ("first", "second"))
    with hold_lab(first.lab):
        host.press("off")
        host.press("on")
        # For longer than a term, so its holder must have found the host again.
        assert "a is leased by" in second.run("run", "trial", "--wait", "10s", status=2)


@slow
@pytest.mark.parametrize("reboot", [False, True])
def test_the_lease_of_a_controller_that_vanished_runs_out(rooms, host, reboot):
    first = rooms(host.line, name="first", more="[all:vars]\nlease_seconds=15")
    second = rooms(host.line, name="second")
    first.start_stalled(host, elsewhere=True).kill()
    until(lambda: not first.processes())
    if reboot:
        host.press("off")
        host.press("on")
    said = second.run("run", "trial", *["--wait", "1min"] * (not reboot))
    assert "waiting, as a is leased by" in said
    second.assert_whole("a")


@slow
def test_a_holder_that_slept_through_its_lease_stores_nothing_more(rooms, host):
    first, second = (rooms(host.line, name=name, more=BRIEF) for name in ("first", "second"))
    holder = first.start_stalled(host, how=GATE)
    asleep = first.processes()
    kill(*asleep, number=signal.SIGSTOP)
    second.run("up", "--no-run", "--wait", "2min")
    (host.folder / "stalled").unlink()
    kill(*asleep, number=signal.SIGCONT)
    assert holder.wait() == 1
    assert "the lease on a ran out, and went to" in holder.said()
    ((folder, _),) = first.runs()
    assert len(list(folder.read_samples())) == 3
    first.resume()
    first.assert_whole("a")


@slow
def test_a_host_that_was_off_is_leased_once_it_is_up(rooms, host):
    first = rooms(f"{host.line} {host.switch}", name="first")
    second = rooms(host.line, name="second")
    host.press("off")
    with hold_lab(first.lab):
        assert run_playbook(first.lab, "converge", {}).exit_status == 0
        assert "a is leased by" in second.run("run", "trial", status=2)


@slow
def test_a_host_that_can_keep_no_lease_is_still_usable(room, host):
    host.path("/var/lib/smmlab/leases/machine.new").mkdir(parents=True)
    assert "going on with no lease on a" in room.run("run", "trial")
    room.assert_whole("a")


@slow
def test_two_controllers_that_list_hosts_in_opposite_orders_both_finish(hosts, rooms):
    a, b = hosts("a", "b")
    both = [rooms(a.line, b.line, name="first"), rooms(b.line, a.line, name="second")]
    started = [room.start("run", "trial", "--wait", "10min", elsewhere=True) for room in both]
    assert [command.wait() for command in started] == [0, 0], [each.said() for each in started]
    for room in both:
        room.assert_whole("a", "b")


def test_a_wait_that_is_no_duration_is_refused(empty_lab):
    assert "such as 90s" in empty_lab.run("down", "--wait", "soon", status=2).stderr
