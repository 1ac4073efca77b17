"""Hosts that hang, and connections that break."""

import pytest

from tests.end_to_end.faults.room import GATE, HANG, WARM_UPS, kill, plant, until

IMPATIENT = """[x200:vars]
ansible_ssh_common_args='-oServerAliveInterval=1 -oServerAliveCountMax=4 -oConnectTimeout=4'
"""
slow = pytest.mark.slow


@slow
def test_a_host_that_hangs_is_cycled_once_and_then_set_aside(hosts, rooms):
    once, twice, well, held, manual = hosts("once", "twice", "well", "held", "manual")
    lines = [f"{each.line} {each.switch}" for each in (once, twice, well, held)]
    room = rooms(*lines, f"{manual.line} power_boot_timeout=3", more=IMPATIENT)
    for machine in (once, twice, held, manual):
        plant(machine, WARM_UPS + 4, HANG)
    plant(twice, 2 * WARM_UPS + 6, HANG)
    # `run` never lifts a hold, as only a look at the chip could.
    room.lab.host_state("held").mkdir(parents=True)
    (room.lab.host_state("held") / "power-hold").write_text("its chip may be half written")

    said = room.run("run", "trial", status=1)

    room.assert_whole("once", "well")
    assert "after one power cycle" in said
    assert [each.events for each in (once, twice)] == [["off", "on"]] * 2
    assert [each.events for each in (well, held, manual)] == [[]] * 3
    ((folder, run),) = room.runs()
    reasons = {failure.host: failure.reason for failure in run.failures}
    assert len(run.failures) == 3
    assert "power-cycled once already" in reasons["twice"]
    assert "must not be power-cycled: its chip may be half written" in reasons["held"]
    assert "only a person" in reasons["manual"]
    assert [len(list(folder.read_samples(name))) for name in ("twice", "held")] == [4, 3]

    for machine in (held, manual):
        machine.press("off")
        machine.press("on")
    assert "set power_exclusive=true" in room.resume(status=1)  # as it finds one still hung
    assert twice.events == ["off", "on"]
    room.lab.inventory.write_text(room.lab.inventory.read_text() + "power_exclusive=true\n")
    room.resume()
    room.assert_whole("once", "twice", "well", "held", "manual")
    assert twice.events == ["off", "on"] * 2
    assert "set aside" not in (room.lab.results / "report/index.html").read_text()


def test_a_broken_connection_is_made_again_and_cuts_no_power(rooms, host):
    room = rooms(f"{host.line} {host.switch}")
    command = room.start_stalled(host)
    kill(*(pid for pid, line in host.processes().items() if line.startswith("sshd")))
    assert command.wait() == 0, command.said()
    room.assert_whole("a")
    assert host.events == []
    until(lambda: not host.processes(), 60)


@slow
def test_a_lost_load_host_gets_no_host_cycled(hosts, rooms):
    host, sender = hosts("a", "sender")
    line = f"{host.line} {host.switch} bench_load_host=sender"
    room = rooms(line, more=f"[senders]\nsender {sender.login}")
    command = room.start_stalled(host, how=GATE)
    sender.press("off")
    until(lambda: not any(str(sender.folder) in line for line in room.processes().values()))
    (host.folder / "stalled").unlink()
    assert command.wait() == 1
    assert "cannot reach sender" in command.said()
    assert host.events == []
    sender.press("on")
    room.resume()
    room.assert_whole("a")
