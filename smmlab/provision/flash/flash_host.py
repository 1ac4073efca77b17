"""Checking the machine that runs the programmer, which the role `flash_host` has prepared."""

import re

from smmlab.core.errors import LabError
from smmlab.core.places import CONTROLLER
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Session, Shell
from smmlab.hosts.software import has_program


def open_flash_host(flash_host: Session, host: Host, tool: str, programmer: str) -> str:
    """Returns the folder in which to work there."""
    folder = host.flash_folder(flash_host.name, programmer)
    flash_host.run(["mkdir", "-p", f"{folder}/flash"]).check()
    if not has_program(flash_host, tool):
        installable = tool == "flashrom" and flash_host.name != CONTROLLER
        advice = ". Now that it answers, running this again installs it" if installable else ""
        raise LabError(f"flash_tool is {tool}, which is not installed on {flash_host.name}{advice}")
    if device := absent_spi_device(flash_host, programmer):
        raise LabError(
            f"{flash_host.name} has no {device}. On a Raspberry Pi, put dtparam=spi=on in "
            "/boot/firmware/config.txt and reboot it"
        )
    if programmer.startswith("ch341a_spi"):
        host.say("many CH341A boards drive 5 V into the 3.3 V chip; use one that is mended")
    return folder


def absent_spi_device(flash_host: Shell, programmer: str) -> str | None:
    """The SPI device that the programmer names, if that machine lacks it."""
    device = re.match(r"linux_spi:(?:.*,)?dev=([^,]+)", programmer)
    if device and flash_host.run(["test", "-e", device[1]]).status != 0:
        return device[1]
    return None
