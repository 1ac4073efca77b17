"""A laptop that ignores its power driver, and arming Wake-on-LAN."""

import time
from types import SimpleNamespace

import pytest

from smmlab.core.errors import BootError, HostLostError, LabError
from smmlab.core.places import Lab
from smmlab.hosts import kinds
from smmlab.hosts.shell import Completed
from smmlab.power.drivers import all_power_settings, command, wol
from smmlab.power.switch import Switch
from smmlab.provision.flash.routes import ClipRoute, InternalRoute

MAC = "00:1f:16:0a:0b:0c"
DRIVERS = {
    "wol": {"power_wol_mac": "00-1F-16-0A-0B-0C"},
    "command": {"power_on_command": "true", "power_off_command": "true"},
}


class Laptop:
    """Its own shell. Only its button or a restart starts it."""

    name = "old"

    def __init__(self, up=True, boots=True, mac=MAC, can_wake=True):
        self.up, self.boots, self.mac, self.can_wake = up, boots, mac, can_wake
        self.starts, self.wake_on, self.asked = 0, "d", []

    def start(self):
        self.up, self.starts = self.boots, self.starts + 1

    def confirm(self, request):
        self.asked.append(request)
        if "press its button" in request:
            self.start()

    def close(self):
        pass

    def run(self, argv, **_):
        if not self.up:
            raise HostLostError("no route to host")
        answer = ""
        match argv:
            case ["grep", *_]:
                answer = f"/proc/sys/kernel/random/boot_id:{self.starts}"
            case ["systemctl", "poweroff"]:
                self.up = False
            case ["systemctl", "reboot"]:
                self.start()
            case ["sh", "-c", _]:
                answer = f"/sys/class/net/enp0s25/address:{self.mac}\n"
                answer += "/sys/class/net/wls1/address:00:21:6a:00:00:01\n"
            case ["ethtool", "--change", "enp0s25", "wol", mode] if self.can_wake:
                self.wake_on = mode
            case ["ethtool", "enp0s25"]:
                answer = f"\tSupports Wake-on: g\n\tWake-on: {self.wake_on}\n"
        return Completed(tuple(argv), 0, answer.encode(), "")


@pytest.fixture
def switch(tmp_path, monkeypatch):
    monkeypatch.setattr(wol, "ensure_packages", lambda *_: None)

    def make(laptop, driver, attended=False, **more):
        settings = {**DRIVERS[driver], "power_driver": driver}
        settings |= {"power_boot_timeout": 1e-9, "power_shutdown_timeout": 1e-9}
        settings |= {"power_wol_address": "127.0.0.1", **more}
        hands = SimpleNamespace(is_interactive=attended, confirm=laptop.confirm)
        host = kinds.Laptop(Lab(tmp_path), laptop.name, "127.0.0.1", laptop, print, hands)
        return Switch(host, all_power_settings()(**settings))

    return make


def power_cycle(route, switch, wired=False):
    return route(switch, None, SimpleNamespace(flash_wired=wired), "", None).power_cycle()


@pytest.mark.parametrize("driver", DRIVERS)
def test_firmware_written_from_inside_starts_without_being_turned_on(switch, driver):
    assert power_cycle(InternalRoute, switch(Laptop(), driver)).boot_id == "1"


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_person_is_asked_for_the_button_before_silence_counts(switch, driver):
    laptop = Laptop(up=False)
    assert power_cycle(ClipRoute, switch(laptop, driver, attended=True)).boot_id == "1"


@pytest.mark.parametrize(
    ("route", "attended"), [(InternalRoute, False), (InternalRoute, True), (ClipRoute, True)]
)
def test_firmware_that_was_started_and_stays_silent_is_at_fault(switch, route, attended):
    laptop = Laptop(up=route is InternalRoute, boots=False)
    with pytest.raises(BootError):
        power_cycle(route, switch(laptop, "wol", attended))
    assert laptop.starts


def test_a_laptop_that_is_seen_to_stay_off_is_no_failed_boot(switch):
    stays_off = switch(Laptop(up=False), "command", power_status_command="echo off")
    with pytest.raises(LabError, match="has not been tried") as raised:
        power_cycle(ClipRoute, stays_off, wired=True)
    assert not isinstance(raised.value, BootError)


def test_silence_after_a_switch_names_the_doubt(switch):
    with pytest.raises(BootError, match="may never have been turned on"):
        switch(Laptop(up=False), "command").boot()


def test_a_socket_stays_off_for_a_while_after_a_clean_shutdown(switch, monkeypatch):
    laptop, pauses = Laptop(), []
    socket = switch(laptop, "command", power_shutdown_timeout=60)
    monkeypatch.setattr(command.Driver, "is_on", lambda _: laptop.up)
    monkeypatch.setattr(command.Driver, "turn_on", lambda _: laptop.start())
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    socket.shut_down()
    monkeypatch.setattr(time, "sleep", pauses.append)
    socket.boot()
    assert pauses == [3]


def test_the_port_is_armed_before_a_shutdown(switch):
    laptop = Laptop()
    switch(laptop, "wol").shut_down()
    assert (laptop.up, laptop.wake_on) == (False, "g")


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"mac": "00:1f:16:99:99:99"}, "enp0s25 has 00:1f:16:99:99:99"),
        ({"can_wake": False}, "does not take Wake-on-LAN"),
    ],
)
def test_a_laptop_that_could_not_be_woken_is_left_on(switch, flaw, cause):
    laptop = Laptop(**flaw)
    with pytest.raises(LabError, match=cause):
        switch(laptop, "wol").shut_down()
    assert laptop.up
