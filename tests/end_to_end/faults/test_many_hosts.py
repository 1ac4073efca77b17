"""Hosts are measured side by side, unless they share a machine or a load generator."""

import json
import signal
from itertools import groupby

import pytest

from smmlab.core.places import Lab
from smmlab.hosts.host import Host
from smmlab.hosts.kinds import Vm
from smmlab.hosts.machine_lock import lock_host_machines
from smmlab.hosts.shell import Session
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.placement import new_placement, write_placement
from tests.end_to_end.faults.room import GATE, GOVERNOR, calls, kill, plant, until

slow = pytest.mark.slow


def meet(*machines):
    """Each one's first sample ends only once all are in theirs, and fails if they never are."""
    everyone = " && ".join(f"[ -e {each.folder}/here ]" for each in machines)
    for machine in machines:
        wait = f"timeout 60 sh -c 'until {everyone}; do sleep 0.05; done'"
        plant(machine, 3, f'touch "$here/here"; {wait}')


@slow
def test_hosts_overlap_unless_they_share_a_load_generator_by_any_name(hosts, rooms):
    a, b, c, d, sender = hosts("a", "b", "c", "d", "sender")
    meet(a, b)
    for machine in (c, d):
        plant(machine, "each", "sleep 0.2")
    lines = [f"{c.line} bench_load_host=one", f"{d.line} bench_load_host=same"]
    room = rooms(a.line, b.line, *lines, more=f"[senders]\none {sender.login}\nsame {sender.login}")
    assert "waiting for another measurement" in room.run("run", "trial")
    room.assert_whole("a", "b", "c", "d")
    assert len(list(groupby(name for name in calls(a) if name in "cd"))) == 2


@slow
def test_controllers_take_turns_on_a_load_generator_and_not_on_its_name(hosts, rooms):
    a, b, c, sender, namesake = hosts("a", "b", "c", "sender", "namesake")
    first, second, third = (
        rooms(
            f"{host.line} bench_load_host=load", name=f"lab-{host.name}", more=f"[s]\nload {load}"
        )
        for host, load in [(a, sender.login), (b, sender.login), (c, namesake.login)]
    )
    holder = first.start_stalled(a, how=GATE, elsewhere=True)
    waiter = second.start("run", "trial")
    third.run("run", "trial")
    until(lambda: "waiting for another measurement on load" in waiter.said())
    assert "b" not in calls(a)
    holder.kill()
    assert waiter.wait() == 0
    second.assert_whole("b")
    until(lambda: not sender.processes(), 60)


@slow
def test_more_hosts_than_forks_all_finish(hosts, rooms):
    sender, *five = hosts("sender", *"abcde")
    lines = [f"{each.line} bench_load_host=sender" for each in five]
    room = rooms(*lines, more=f"[senders]\nsender {sender.login}")
    room.environment["ANSIBLE_FORKS"] = "2"
    room.run("run", "trial")
    room.assert_whole(*"abcde")


def test_a_guest_takes_turns_with_its_machine(host, tmp_path):
    class WaitedError(Exception):
        pass

    def refuse_to_wait(text):
        raise WaitedError(text)

    lab, target = Lab(tmp_path), SshTarget("box", "box", executable=f"{host.folder}/ssh")
    write_placement(lab, "vm1", new_placement("vm1", "box", target))
    guest = Vm(lab, "vm1", "vm1", Session("vm1", ["false"]), refuse_to_wait, None)
    box = Host(lab, "box", "box", target.session(root=False), refuse_to_wait, None)
    with lock_host_machines(guest), pytest.raises(WaitedError), lock_host_machines(box):
        pass
    until(lambda: not host.processes())
    with lock_host_machines(box) as turn:
        assert turn.is_held


@slow
def test_a_host_with_no_servers_gets_through_every_command(room, host):
    assert "Nothing changed" in room.run("up", "--no-run")
    assert "not available" in room.run("up")
    assert json.loads(room.lab.run("scan", "--json").stdout) == []
    assert {row["found"] for row in json.loads(room.lab.run("audit", "--json").stdout)} == {None}


@slow
def test_servers_are_refused_where_there_is_no_systemd(rooms, host):
    room = rooms(host.line.replace("server_modes=none", ""))
    assert "server_modes=none" in room.run("up", "--no-run", status=1)
    assert not list((host.folder / "etc").glob("systemd/*"))


@slow
def test_the_next_command_undoes_the_tuning_if_the_host_could_not(room, host):
    command = room.start_stalled(host)
    kill(*room.processes(), number=signal.SIGSTOP)
    kill(*host.processes(), number=signal.SIGSTOP)
    kill(*host.processes(), *room.processes())
    command.wait()
    assert host.path(GOVERNOR).read_text() == "performance\n"
    assert "undid what an interrupted run had set" in room.run("scan")
    assert host.path(GOVERNOR).read_text() == "powersave\n"
