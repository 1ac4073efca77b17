"""Preparing the machine that runs the programmer: the controller, the laptop, or a Raspberry Pi."""

import re
from collections.abc import Callable

from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import CONTROLLER
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Session
from smmlab.hosts.software import ensure_packages
from smmlab.hosts.vm.machine import CHIP
from smmlab.hosts.vm.site import machine_of, read_placement


def prepare_station(station: Session, host: Host, tool: str, programmer: str) -> str:
    """Returns the folder in which to work there."""

    def say(text: str) -> None:
        host.say(f"on {station.name}, {text}")

    folder = _folder(station.name, host, programmer)
    station.run(["mkdir", "-p", f"{folder}/flash"]).check()
    if not _has_program(station, tool):
        if tool != "flashrom" or station.name == CONTROLLER:
            raise LabError(f"flash_tool is {tool}, which is not installed on {station.name}")
        ensure_packages(station, [tool], say)
    if device := re.match(r"linux_spi:(?:.*,)?dev=([^,]+)", programmer):
        _enable_spi(station, device[1], say)
    if programmer.startswith("ch341a_spi"):
        host.say("many CH341A boards drive 5 V into the 3.3 V chip; use one that is mended")
    return folder


def _folder(station: str, host: Host, programmer: str) -> str:
    if host.is_vm:
        placed = read_placement(host.lab, host.name)
        if station in (placed.machine, machine_of(host.lab, host.name)):
            return placed.folder(host.lab, host.name)
        # Anywhere else, the dummy programmer would make a chip of its own and write that.
        if f"image={CHIP}" in re.split("[:,]", programmer):
            raise UsageError(
                f"the chip of {host.name} is on {placed.machine}, so it cannot be flashed on "
                f"{station}. Leave flash_host unset; if vm_host has changed, run `smmlab up`"
            )
    return str(host.state) if station == CONTROLLER else f"/var/lib/smmlab/{host.name}"


def _has_program(station: Session, name: str) -> bool:
    return station.run(["sh", "-c", 'command -v "$1"', "sh", name]).status == 0


def _enable_spi(station: Session, device: str, say: Callable[[str], None]) -> None:
    def exists() -> bool:
        return station.run(["test", "-e", device]).status == 0

    if not exists() and station.name != CONTROLLER and _has_program(station, "raspi-config"):
        say("turning SPI on")
        station.run(["raspi-config", "nonint", "do_spi", "0"]).check()
        station.run(["udevadm", "settle"])
    if not exists():
        raise LabError(
            f"{station.name} has no {device}. On a Raspberry Pi, put dtparam=spi=on in "
            "/boot/firmware/config.txt and reboot it"
        )
