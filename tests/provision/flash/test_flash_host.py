"""Preparing a Raspberry Pi, played by a shell that knows only the commands of a Pi's setup."""

from pathlib import Path

import pytest

from smmlab.core.errors import LabError
from smmlab.core.packages import LIST_INSTALLED
from smmlab.core.places import Lab
from smmlab.hosts.kinds import Laptop
from smmlab.hosts.shell import Completed
from smmlab.provision.flash.flash_host import prepare_flash_host

DEVICE = "/dev/spidev0.0"
PROGRAMMER = f"linux_spi:dev={DEVICE},spispeed=2048"


class Pi:
    def __init__(self, *programs, name="pi", spi=False):
        self.name, self.programs, self.spi, self.changes = name, set(programs), spi, []

    def run(self, argv, **_):
        return Completed(tuple(argv), 0 if self.succeeds(list(argv)) else 1, b"", "")

    def succeeds(self, argv):
        match argv:
            case ["sh", "-c", _, "sh", program]:
                return program in self.programs
            case ["test", "-e", path]:
                return path == DEVICE and self.spi
            case ["raspi-config", "nonint", "do_spi", "0"]:
                self.spi = True
                self.changes.append("SPI on")
            case [*_, package] if "install" in argv:
                self.programs.add(package)
                self.changes.append(f"installed {package}")
            case _:
                assert argv == list(LIST_INSTALLED) or {"mkdir", "udevadm", "update"} & set(argv)
        return True


def prepare(flash_host, tool="flashrom"):
    host = Laptop(Lab(Path("lab")), "x200a", "", None, print, None)
    return prepare_flash_host(flash_host, host, tool, PROGRAMMER)


def test_a_new_pi_gets_flashrom_and_spi_once():
    pi = Pi("raspi-config")
    assert prepare(pi) == prepare(pi) == "/var/lib/smmlab/x200a"
    assert pi.changes == ["installed flashrom", "SPI on"]


def test_a_machine_with_no_spi_is_told_how_to_get_it():
    with pytest.raises(LabError, match="dtparam=spi=on"):
        prepare(Pi("flashrom"))


def test_the_controllers_own_settings_are_left_alone():
    controller = Pi("flashrom", "raspi-config", name="localhost")
    with pytest.raises(LabError, match=f"localhost has no {DEVICE}"):
        prepare(controller)
    assert controller.changes == []


def test_flashprog_is_never_replaced_by_flashrom():
    with pytest.raises(LabError, match="flashprog, which is not installed on pi"):
        prepare(Pi("flashrom", spi=True), "flashprog")
