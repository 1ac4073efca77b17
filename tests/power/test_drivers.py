import socket
import subprocess
import time

import pytest

from smmlab.core.errors import BootError, LabError, UsageError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.hosts.kinds import Laptop, Vm
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.machine import Machine
from smmlab.power.console import console_log, recording_console
from smmlab.power.drivers import all_power_settings
from smmlab.power.switch import Switch


def switch(folder, ssh_says="No route to host", **settings):
    defaults = {"power_boot_timeout": 0.1, "power_wol_address": "127.0.0.1"}
    shell = Session("x", ["sh", "-c", f"echo {ssh_says} >&2"])
    host = Laptop(Lab(folder), "x", "127.0.0.1", shell, print, None)
    return Switch(host, all_power_settings()(**defaults | settings))


def test_wol_sends_the_magic_packet_and_gives_up_at_the_deadline(tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as card:
        card.bind(("127.0.0.1", 0))
        wake = {"power_wol_mac": "00-1F-16-0a-0b-0c", "power_wol_port": card.getsockname()[1]}
        with pytest.raises(LabError, match="did not come up within"):
            switch(tmp_path, power_driver="wol", **wake).boot()
        assert card.recv(200, socket.MSG_DONTWAIT).hex() == "ff" * 6 + "001f160a0b0c" * 16


def test_a_command_is_words_and_not_a_script(tmp_path):
    commands = {"power_on_command": "touch 'a b' $(c);", "power_off_command": ["true"]}
    switch(tmp_path, power_driver="command", **commands).driver.turn_on()
    assert {path.name for path in tmp_path.iterdir()} == {"a b", "$(c);"}


@pytest.mark.parametrize(("driver", "missing"), [("command", "power_on_c"), ("wol", "power_wol_m")])
def test_a_driver_names_the_variable_that_it_lacks(tmp_path, driver, missing):
    with pytest.raises(UsageError, match=missing):
        switch(tmp_path, power_driver=driver).boot()


def test_a_refused_login_is_not_taken_for_a_host_that_is_off(tmp_path):
    assert switch(tmp_path, power_driver="manual").look() is None
    with pytest.raises(LabError, match="Permission denied"):
        switch(tmp_path, "Permission denied", power_driver="manual").look()


def test_a_held_host_is_not_turned_on(tmp_path):
    commands = {"power_on_command": "touch on", "power_off_command": "true"}
    held = switch(tmp_path, power_driver="command", **commands)
    held.hold("a clip is on")
    with pytest.raises(LabError, match="must not be turned on: a clip is on"):
        held.boot()
    assert not (tmp_path / "on").exists()


def test_the_console_is_logged_and_its_reader_ended(tmp_path):
    host = switch(tmp_path, power_driver="manual").host
    with recording_console(host, ["sh", "-c", "echo $$; exec sleep 60"], 60):
        while not console_log(host).read_text():
            time.sleep(0.01)
    state = ["ps", "-o", "state=", console_log(host).read_text().strip()]
    assert subprocess.run(state, capture_output=True, text=True).stdout.strip() in ("", "Z")


@pytest.mark.parametrize(
    ("accelerator", "console", "boots"),
    [("tcg", "Booting from ROM...", 2), ("tcg", "romstage", 1), ("kvm", "Booting from ROM...", 1)],
)
def test_only_an_emulated_kernel_that_stalls_gets_a_second_boot(
    tmp_path, monkeypatch, accelerator, console, boots
):
    silent = switch(tmp_path, power_driver="manual")
    host, events = Vm(**vars(silent.host)), []
    fixed = {"cpu": "max", "memory_mib": 256, "guest_ports": [], "image": "vm", "keys": []}
    machine = Machine(cpus=2, accelerator=accelerator, **fixed)
    write_atomically(host.state / "vm.json", machine.model_dump_json())
    console_log(host).write_text(console)
    monkeypatch.setattr(qemu, "start", lambda *_: events.append("on"))
    for check in ("why_not_kvm", "kvm_failure"):
        monkeypatch.setattr(f"smmlab.power.drivers.qemu.{check}", lambda *_: None)
    monkeypatch.setattr(qemu, "stop", lambda *_: events.append("off"))
    monkeypatch.setattr(qemu, "running_pid", lambda *_: 1 if events[-1:] == ["on"] else None)
    with pytest.raises(BootError):
        Switch(host, silent.settings.model_copy(update={"power_driver": "qemu"})).boot()
    assert events.count("on") == boots


def wait_for_console(host, text):
    deadline = time.monotonic() + 20
    while text not in console_log(host).read_text():
        assert time.monotonic() < deadline, console_log(host).read_text()
        time.sleep(0.01)


def test_a_reader_that_stops_at_the_end_of_its_input_keeps_reading(tmp_path):
    host = switch(tmp_path, power_driver="manual").host
    reader = ["sh", "-c", "timeout 0.2 cat; [ $? = 124 ] && echo romstage"]
    with recording_console(host, reader, 60):
        wait_for_console(host, "romstage")


def test_a_reader_is_started_again_until_its_adapter_appears(tmp_path):
    host = switch(tmp_path, power_driver="manual").host
    with recording_console(host, ["cat", "ttyUSB0"], 60):
        wait_for_console(host, "ttyUSB0")
        (tmp_path / "ttyUSB0").write_text("romstage")
        wait_for_console(host, "romstage")


def is_on(folder, answer):
    commands = {"power_on_command": "true", "power_off_command": "true"}
    commands["power_status_command"] = ["echo", answer]
    return switch(folder, power_driver="command", **commands).driver.is_on()


@pytest.mark.parametrize("shape", ["{}", '{{"POWER":"{}"}}', "Chassis Power is {}", "state={}\r"])
def test_the_status_is_the_one_word_on_or_off(tmp_path, shape):
    assert is_on(tmp_path, shape.format("ON")) is True
    assert is_on(tmp_path, shape.format("off")) is False


@pytest.mark.parametrize(
    "answer",
    ["", "offline", "1 on 2 off", "off off", '{"off": false}', "not off", "off failed", "auto-off"],
)
def test_a_doubtful_status_never_reads_as_off(tmp_path, answer):
    with pytest.raises(LabError, match="must print either on or off"):
        is_on(tmp_path, answer)
