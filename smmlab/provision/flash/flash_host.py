"""Preparing the machine that runs the programmer: the controller, the laptop, or a Raspberry Pi."""

import re
from collections.abc import Callable

from smmlab.core.errors import LabError
from smmlab.core.places import CONTROLLER
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Session
from smmlab.hosts.software import ensure_packages


def prepare_flash_host(flash_host: Session, host: Host, tool: str, programmer: str) -> str:
    """Returns the folder in which to work there."""

    def say(text: str) -> None:
        host.say(f"on {flash_host.name}, {text}")

    folder = host.flash_folder(flash_host.name, programmer)
    flash_host.run(["mkdir", "-p", f"{folder}/flash"]).check()
    if not _has_program(flash_host, tool):
        if tool != "flashrom" or flash_host.name == CONTROLLER:
            raise LabError(f"flash_tool is {tool}, which is not installed on {flash_host.name}")
        ensure_packages(flash_host, [tool], say)
    if device := re.match(r"linux_spi:(?:.*,)?dev=([^,]+)", programmer):
        _enable_spi(flash_host, device[1], say)
    if programmer.startswith("ch341a_spi"):
        host.say("many CH341A boards drive 5 V into the 3.3 V chip; use one that is mended")
    return folder


def _has_program(flash_host: Session, name: str) -> bool:
    return flash_host.run(["sh", "-c", 'command -v "$1"', "sh", name]).status == 0


def _enable_spi(flash_host: Session, device: str, say: Callable[[str], None]) -> None:
    def exists() -> bool:
        return flash_host.run(["test", "-e", device]).status == 0

    if not exists() and flash_host.name != CONTROLLER and _has_program(flash_host, "raspi-config"):
        say("turning SPI on")
        flash_host.run(["raspi-config", "nonint", "do_spi", "0"]).check()
        flash_host.run(["udevadm", "settle"])
    if not exists():
        raise LabError(
            f"{flash_host.name} has no {device}. On a Raspberry Pi, put dtparam=spi=on in "
            "/boot/firmware/config.txt and reboot it"
        )
