"""Quieting, on a sysfs of files. Real timers are stopped in the laptop's QEMU test."""

import time

import pytest

from smmlab.core.errors import LabError
from smmlab.hosts.shell import Session
from smmlab.measure.quiet import quieted
from smmlab.measure.testbed import HostPaths
from tests.measure.sysfs import CPU, write_tree

USUAL = ["schedutil", "powersave"]


class Machine:
    def __init__(self, folder):
        self.paths = HostPaths(sysfs=str(folder / "sys"), run_dir=str(folder / "run"))
        self.run = folder / "run"
        self.policies = [folder / "sys" / CPU / "cpufreq" / f"policy{n}" for n in (0, 1)]
        for policy, governor in zip(self.policies, USUAL, strict=True):
            offered = "powersave performance schedutil "
            write_tree(
                policy, {"scaling_governor": governor, "scaling_available_governors": offered}
            )

    def governors(self):
        return [(policy / "scaling_governor").read_text().strip() for policy in self.policies]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_governor_is_set_recorded_and_put_back(rig, machine):
    with quieted(rig.shell, machine.paths) as done:
        assert machine.governors() == ["performance"] * 2
    assert done == {"governor": "performance", "governor_before": "powersave schedutil"}
    assert machine.governors() == USUAL
    assert not list(machine.run.rglob("*.undo"))


def test_it_is_put_back_after_a_failure(rig, machine):
    with pytest.raises(LabError, match="the first cause"), quieted(rig.shell, machine.paths):
        raise LabError("the first cause")
    assert machine.governors() == USUAL


def test_the_host_puts_it_back_when_the_controller_is_gone(rig, machine):
    abandoned = quieted(rig.shell, machine.paths)
    abandoned.__enter__()
    assert machine.governors() != USUAL
    rig.shell.close()
    deadline = time.monotonic() + 60
    while machine.governors() != USUAL:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_next_run_does_not_take_a_leftover_for_the_usual_state(rig, machine):
    with Session("hung") as hung:
        abandoned = quieted(hung, machine.paths)
        abandoned.__enter__()
        with quieted(rig.shell, machine.paths) as done:
            assert done["governor_before"] == "powersave schedutil"
        assert machine.governors() == USUAL


def test_a_failure_to_undo_is_reported_and_the_rest_is_undone(rig, machine):
    with (
        pytest.raises(LabError, match=r"could not stop quieting.*policy0"),
        quieted(rig.shell, machine.paths),
    ):
        machine.policies[0].rename(machine.run / "gone")
    assert (machine.policies[1] / "scaling_governor").read_text() == "powersave\n"


def test_a_machine_without_knobs_is_left_alone(rig, tmp_path):
    with quieted(rig.shell, HostPaths(sysfs=str(tmp_path), run_dir=str(tmp_path))) as done:
        assert done == {}
    assert not list(tmp_path.iterdir())


def test_the_timers_of_a_machine_with_other_uses_keep_running(rig, machine):
    (machine.run / "systemd/system").mkdir(parents=True)
    programs = machine.run / "bin"
    write_tree(programs, {"systemctl": f"#!/bin/sh\ntouch {programs}/asked"})
    (programs / "systemctl").chmod(0o755)
    with Session("box", ["env", f"PATH={programs}:/usr/bin:/bin", "sh"]) as shell:
        with quieted(shell, machine.paths, stop_timers=False) as done:
            assert machine.governors() == ["performance"] * 2
        assert done["timers_left"] == "all"
        assert not (programs / "asked").exists()
        with quieted(shell, machine.paths):
            assert (programs / "asked").exists()
