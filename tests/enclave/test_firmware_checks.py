import subprocess
from pathlib import Path

import pytest

from smmlab.firmware.source_tree import copy_sources
from smmlab.firmware.sources import enclave_sources, fetch_source

FIRMWARE = Path(__file__).parents[2] / "firmware-builds"
FINAL_CONFIG = 'CONFIG_ON=y\n# CONFIG_OFF is not set\nCONFIG_SIZE=0x400\nCONFIG_TEXT="a=b"\n'


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def firmware_copy(tmp_path_factory):
    """The lab never builds in the checkout either, whose path may have a space."""
    tree = tmp_path_factory.mktemp("sources")
    copy_sources(FIRMWARE.parent, tree)
    return tree / FIRMWARE.name


def check_config(folder, wanted):
    (folder / "wanted").write_text(wanted)
    (folder / "final").write_text(FINAL_CONFIG)
    return run("sh", FIRMWARE / "check-config.sh", folder / "wanted", folder / "final")


def test_a_config_that_kept_every_line_passes(tmp_path):
    wanted = FINAL_CONFIG + "# A comment.\n# CONFIG_HIDDEN is not set\nCONFIG_OFF=n\n"

    assert check_config(tmp_path, wanted).returncode == 0


@pytest.mark.parametrize(
    "line",
    [
        "CONFIG_OFF=y",
        "CONFIG_UNKNOWN=y",
        "CONFIG_SIZE=0x4000",
        'CONFIG_TEXT="a=c"',
        "CONFIG_ON=n",
        "# CONFIG_ON is not set",
    ],
)
def test_a_dropped_line_is_named(tmp_path, line):
    done = check_config(tmp_path, f"{line}\n")

    assert done.returncode == 1
    assert line in done.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("BOARD=none", "there is no board 'none'"),
        ("BUILD_ID=0123", "16 lower-case hexadecimal digits"),
        ("OUT=", "OUT must be set"),
        ("OUT=/a b", "hold no space"),
        ("BEARSSL_DIR=/dev/null", "does not hold BearSSL's source"),
    ],
)
def test_a_bad_setting_stops_the_build_before_it_writes(firmware_copy, tmp_path, setting, message):
    folders = ("BUILD", "OUT", "COREBOOT_DIR", "SEABIOS_DIR", "BEARSSL_DIR", "FIAT_DIR")
    settings = ["BOARD=q35", "BUILD_ID=0123456789abcdef", *(f"{n}={tmp_path}" for n in folders)]

    done = run("make", "-C", firmware_copy, *settings, setting)

    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_file_among_the_patches_that_is_none_is_not_passed_over(firmware_copy, tmp_path):
    settings = [f"{name}={tmp_path}" for name in ("BUILD", "OUT", "COREBOOT_DIR", "SEABIOS_DIR")]
    settings += [f"{name.upper()}_DIR={fetch_source(name).path}" for name in enclave_sources()]
    settings += ["BOARD=q35", "BUILD_ID=0123456789abcdef", "PATCHES=patches/edit.sed"]

    done = run("make", "-C", firmware_copy, *settings)

    assert done.returncode == 2
    assert "only .patch files, not patches/edit.sed" in done.stderr


def test_a_space_in_the_path_of_the_sources_is_named(tmp_path):
    copy_sources(FIRMWARE.parent, tmp_path / "my work")
    folders = ("BUILD", "OUT", "COREBOOT_DIR", "SEABIOS_DIR", "BEARSSL_DIR", "FIAT_DIR")
    settings = ["BOARD=q35", "BUILD_ID=0123456789abcdef", *(f"{n}={tmp_path}" for n in folders)]

    done = run("make", "-C", tmp_path / "my work" / FIRMWARE.name, *settings)

    assert done.returncode == 2
    assert "a path with no space" in done.stderr
