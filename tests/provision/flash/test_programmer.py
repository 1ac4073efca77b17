"""Naming a chip and reading its protection: real flashrom, and scripts for the other tools."""

import shlex

import pytest

from smmlab.core.errors import LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts.shell import Session
from smmlab.provision.flash.guards import check_writable
from smmlab.provision.flash.programmer import Programmer
from smmlab.provision.flash.tool_output import definition_for

MACRONIX = "MX25L6436E/MX25L6445E/MX25L6465E"
BANNER = "{} on Linux 6.1.0 (x86_64)"
FOUND = 'Found SST flash chip "SST25VF016B" (2048 kB, SPI) on linux_spi.'
USING = FOUND.replace("Found", "Using")


@pytest.fixture
def programmer(tmp_path):
    (tmp_path / "flash").mkdir()
    with Session("here") as shell:
        yield lambda spec, chip="", tool="flashrom": Programmer(
            shell, str(tmp_path), tool, spec, chip
        )


@pytest.fixture
def scripted(programmer, tmp_path):
    """A tool that prints its banner, and then the first answer whose key is in its arguments."""

    def make(version, answers, spec="dummy", chip=""):
        cases = [f"*'{key}'*) echo {shlex.quote(text)} ;;" for key, text in answers.items()]
        lines = ["#!/bin/sh", 'echo "$*" >>calls', f"echo '{BANNER.format(version)}'"]
        tool = tmp_path / "tool"
        tool.write_text("\n".join([*lines, 'case "$*" in', *cases, "esac\n"]))
        tool.chmod(0o755)
        return programmer(spec, chip, str(tool))

    return make


def check(programmer):
    said = []
    check_writable(programmer, programmer.identify(), said.append)
    return said


@pytest.mark.parametrize(
    ("emulated", "chip"),
    [
        ("MX25L6436", "MX25L6405D"),
        ("MX25L6436,spi_status=0x80", "MX25L6405D"),
        ("SST25VF032B,spi_status=0x1c", ""),
        ("W25Q128FV", ""),
    ],
)
def test_a_chip_that_the_tool_can_write_passes(programmer, emulated, chip):
    assert check(programmer(f"dummy:emulate={emulated}", chip)) == []


@pytest.mark.parametrize(
    ("emulated", "chip", "cause"),
    [
        ("MX25L6436,spi_status=0x84", "MX25L6405D", "(status register 0x84|upper 1/64)"),
        ("SST25VF032B,spi_status=0x9c", "", "status register 0x9c"),
        ("SST25VF032B,spi_status=0x1c,spi_ignorelist=01", "", "could not be disabled"),
        ("W25Q128FV,hwwp=yes,spi_status=0x84", "", "upper 1/64"),
    ],
)
def test_a_protected_chip_is_refused(programmer, emulated, chip, cause):
    with pytest.raises(LabError, match=f"write-protected.*{cause}"):
        check(programmer(f"dummy:emulate={emulated}", chip))


def test_unknown_protection_is_announced_under_a_clip(scripted):
    (said,) = check(scripted("flashrom 1.4.0", {"": FOUND}))
    assert "cannot read this chip's write protection" in said


def test_unknown_protection_is_refused_from_inside(scripted):
    with pytest.raises(LabError, match=r"cannot read this chip's write protection.*Use a clip"):
        check(scripted("flashrom 1.4.0", {"": FOUND}, "internal:ich_spi_mode=hwseq"))


@pytest.mark.parametrize(
    ("version", "own", "foreign"),
    [("flashrom unknown", "--wp-status", "wp status"), ("flashprog v1.3", "wp status", "--wp-s")],
)
def test_each_tool_is_asked_in_its_own_syntax(scripted, tmp_path, version, own, foreign):
    status = "Protection range: start=0x0 length=0x200000 (all)\nProtection mode: permanent"
    with pytest.raises(LabError, match="mode permanent"):
        check(scripted(version, {own: status, "": FOUND}))
    assert foreign not in (tmp_path / "calls").read_text()


@pytest.mark.parametrize(
    ("line", "locks"),
    [
        ("0x60: 0x801ff1f0 (PBR0)", True),
        ("0x60: 0x00000000 (PBR0)", False),
        ("BIOS_CNTL = 0x02: BIOS Lock Enable: enabled, BIOS Write Enable: disabled", True),
        ("BIOS_CNTL = 0x01: BIOS Lock Enable: disabled, BIOS Write Enable: enabled", False),
        ("Setting BBAR to 0x00000000 failed! New value: 0x00f80000.", True),
        ("WARNING: SPI Configuration Lockdown activated.", False),
    ],
)
def test_a_chipsets_locks_are_found_in_the_verbose_output(scripted, line, locks):
    tool = scripted("flashrom 1.4.0", {"-V": f"{line}\n{FOUND}", "": FOUND}, "internal")
    assert tool.identify().chipset_locks == ([line] if locks else [])


@pytest.mark.parametrize("version", ["v1.5.0", "1.5.0", "v1.5.0-rc2 (git:v1.5.0-rc2)"])
def test_flashrom_1_5_0_is_refused_only_from_inside(scripted, version):
    assert scripted(f"flashrom {version}", {"": FOUND}).identify().size == 2 << 20
    with pytest.raises(LabError, match=r"flashrom 1\.5\.0 can stop halfway"):
        scripted(f"flashrom {version}", {"": FOUND}, "internal").identify()


@pytest.mark.parametrize("version", ["flashrom v1.5.1", "flashrom unknown", "flashprog v1.5.0"])
def test_other_versions_work_from_inside(scripted, version):
    assert scripted(version, {"": FOUND}, "internal").identify().name == "SST25VF016B"


def test_newer_flashprog_is_understood(scripted):
    assert scripted("flashprog v1.6", {"": USING}).identify().size == 2 << 20
    several = 'Multiple flash chip definitions match the detected chip(s): "A1", "B1/B2"'
    with pytest.raises(LabError, match=r"several chip definitions.*\n  A1\n  B1/B2$"):
        scripted("flashprog v1.6", {"": several}).identify()


@pytest.mark.parametrize("chip", ["", "MX25L6406E"])
def test_a_chip_that_the_tool_does_not_know_blames_the_clip(scripted, chip):
    generic = 'Found Generic flash chip "unknown SPI chip (REMS)" (0 kB, SPI) on serprog.'
    answers = {"-c": f"Error: Unknown chip '{chip}' specified.", "": generic}
    with pytest.raises(LabError, match=r"no chip was recognised\. Reseat the clip, or lower spis"):
        scripted("flashrom 1.4.0", answers, chip=chip).identify()


@pytest.mark.parametrize("name", [MACRONIX, f"{MACRONIX}/MX25L6473E/MX25L6473F", "mx25l6445e"])
def test_a_chip_is_read_by_any_versions_name_or_its_marking(programmer, name):
    tool = programmer("dummy:emulate=MX25L6436", name)
    assert tool.identify().name.startswith(MACRONIX)
    assert len(tool.read().data) == 8 << 20


def test_another_chips_name_is_refused_with_those_that_match(programmer):
    with pytest.raises(LabError, match=r"(?s)is not flash_chip=W25Q64FV.*  MX25L6405D\n"):
        programmer("dummy:emulate=MX25L6436", "W25Q64FV").identify()


@pytest.mark.parametrize(
    ("wanted", "definitions", "chosen"),
    [
        ("W25Q32.V", ["W25Q32FW", "W25Q32BV/W25Q32CV", "W25Q32FV"], "W25Q32BV/W25Q32CV"),
        ("W25Q32FV", ["W25Q32.W", "W25Q32.V"], "W25Q32.V"),
        ("MX25L3205A", ["MX25L3205D/MX25L3208D", "MX25L3205(A)"], "MX25L3205(A)"),
        ("MX25L3205", ["MX25L3205D/MX25L3208D", "MX25L3205(A)"], "MX25L3205(A)"),
        ("MX25L6405D", ["MX25L6405"], None),
    ],
)
def test_part_numbers_are_compared_whole(wanted, definitions, chosen):
    assert definition_for(wanted, definitions) == chosen


@pytest.mark.parametrize(
    ("usage", "spec", "chip", "passed"),
    [
        (" -m | --workaround-mx", "dummy", "MX25L6405D", True),
        (" -h | --help", "dummy", "MX25L6405D", False),
        (" -m | --workaround-mx", "internal", "MX25L6405D", False),
        (" -m | --workaround-mx", "dummy", "SST25VF016B", False),
    ],
)
def test_the_macronix_workaround_is_used_where_it_is_offered_and_needed(
    scripted, tmp_path, usage, spec, chip, passed
):
    tool = scripted("flashprog v1.3", {"--help": usage, "-p": FOUND}, spec, chip)
    tool.identify()
    tool.stage(Image(b"rom"))
    tool.write_staged()
    write = (tmp_path / "calls").read_text().splitlines()[-1].split()
    assert ("-w" in write, "--workaround-mx" in write) == (True, passed)
