"""Machine locks, each on a network namespace of its own."""

import time

import pytest

from smmlab.core.errors import HostLostError
from smmlab.hosts import machine_lock
from smmlab.hosts.machine_lock import MachineLock, lock_machines
from smmlab.hosts.shell import Session

OWN_MACHINE = "unshare --map-root-user --net sh"


def test_a_lock_ends_in_silence_and_heartbeats_keep_it(monkeypatch):
    monkeypatch.setattr(machine_lock, "_IDLE_SECONDS", 3)
    machine = Session("box", OWN_MACHINE.split())
    with lock_machines([machine], print) as kept:
        silent = MachineLock([machine], print)
        silent.take()
        deadline = time.monotonic() + 30
        while silent.is_held:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        silent.release()
        assert kept.is_held
    assert not kept.is_held


def test_a_connection_that_is_turned_away_is_tried_again(tmp_path):
    once = f"if mkdir {tmp_path}/tried; then exit 255; fi; exec {OWN_MACHINE}"
    with lock_machines([Session("box", ["sh", "-c", once])], print) as lock:
        assert lock.is_held


def test_a_machine_that_stays_away_gives_its_reason(monkeypatch):
    monkeypatch.setattr(machine_lock, "_CONNECT_SECONDS", 0)
    machine = Session("box", ["sh", "-c", "echo no route >&2"])
    with (
        pytest.raises(HostLostError, match="cannot reach box: no route"),
        lock_machines([machine], print),
    ):
        pass
