"""A lab's own boards, power drivers and measuring tools, as docs/extending.md shows them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from smmlab.core.boards import all_boards, find_board
from smmlab.core.errors import UsageError
from smmlab.core.extensions import use_lab
from smmlab.core.places import ASSETS, Lab
from smmlab.firmware.coreboot import coreboot_build_id
from smmlab.power.drivers import all_power_settings, find_driver
from smmlab.workflows.doctor.all_checks import run_checks
from tests.docs.pages import write_examples
from tests.labs import DrivenLab

BOARD, DRIVER, TOOL = "boards/q35-quiet", "power_drivers/noted.py", "measuring_tools/uptime.py"


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "Ada's lab")
    write_examples(lab.root, BOARD, DRIVER, TOOL, "experiments/")
    lab.inventory.write_text("[vm]\nvm1 firmware_board=q35-quiet power_driver=noted\n")
    with use_lab(lab):
        yield lab


def faults(lab):
    return [each.detail for each in run_checks(lab) if each.state == "fault"]


def test_a_boards_build_id_follows_its_own_files_and_no_others(lab):
    def ids():
        return [coreboot_build_id(find_board(name), 8, "", 64) for name in ("q35-quiet", "q35")]

    shutil.copytree(lab.root / BOARD, lab.root / "boards/other")
    own, shipped = ids()
    (lab.root / "boards/other/defconfig").write_text("CONFIG_A=y\n")
    assert ids() == [own, shipped]
    seen = {own}
    for name in ("defconfig", "seabios.defconfig", "board.mk"):
        (lab.root / BOARD / name).write_text("# edited\n")
        assert ids()[0] not in seen
        assert ids()[1] == shipped
        seen.add(ids()[0])


def test_another_lab_has_none_of_them(lab, tmp_path):
    assert "q35-quiet" in all_boards()
    assert "power_noted_text" in all_power_settings().model_fields
    with use_lab(Lab(tmp_path)):
        assert "q35-quiet" not in all_boards()
        assert "power_noted_text" not in all_power_settings().model_fields


@pytest.mark.parametrize(
    ("name", "new_name", "cause"),
    [
        (BOARD, "q35", "smmlab already has a board named q35"),
        (BOARD, "q35 quiet", "a board's name may have only"),
        (DRIVER, "wol.py", "smmlab already has a power driver named wol"),
        (TOOL, "h2load.py", "smmlab already has a tool named h2load"),
        (TOOL, "own.py", "smmlab already has a tool named own"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused_by_its_path(lab, name, new_name, cause):
    path = (lab.root / name).rename((lab.root / name).with_name(new_name))
    (fault,) = faults(lab)
    assert fault.startswith(f"{path}: {cause}")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (TOOL, "\n\ndef broken(:\n", ", line 3: SyntaxError: invalid syntax"),
        (TOOL, "import json\njson.loads('')\n", ", line 2: JSONDecodeError"),
        (TOOL, "raise SystemExit(0)\n", ", line 1: SystemExit"),
        (TOOL, "TOOL = 1\n", " must define TOOL, as a Tool"),
        (DRIVER, "class Driver: ...\n", " must define Driver, as a PowerDriver"),
        (DRIVER, "from smmlab.power.drivers.qemu import Driver\nSettings = 1\n", ": Settings must"),
        (f"{BOARD}/board.yml", "title: [\n", " must be a YAML mapping"),
    ],
)
def test_a_broken_file_is_named(lab, name, text, cause):
    (lab.root / name).write_text(text)
    (fault,) = faults(lab)
    assert fault.startswith(f"{lab.root / name}{cause}")


def test_a_command_names_a_broken_driver_and_cannot_start(lab):
    (lab.root / DRIVER).write_text("def broken(:\n")
    said = DrivenLab(lab.root).run("status", status=2).stderr
    assert f"\n    {lab.root / DRIVER}, line 1: SyntaxError" in said


def test_a_missing_library_stops_only_the_driver_that_needs_it(lab):
    (lab.root / DRIVER).write_text("import no_such_library\n")
    assert "power_wol_mac" in all_power_settings().model_fields
    with pytest.raises(UsageError, match=r"noted\.py, line 1: .*no_such_library"):
        find_driver("noted")


def test_files_as_editors_leave_them_load(lab):
    path = lab.root / DRIVER
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    path.with_name("._noted.py").write_bytes(b"\0\5")
    path.with_name("__init__.py").touch()
    assert find_driver("noted").__module__ == "power_drivers.noted"


def test_an_installed_wheel_finds_them_in_commands_and_in_a_plain_playbook(lab, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ASSETS, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")

    def run(*argv):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "LC_ALL": "C.UTF-8"}
        return subprocess.run(
            argv, cwd=lab.root, env=environment, input="", capture_output=True, text=True
        ).stdout

    found = json.loads(run(sys.executable, "-m", "smmlab", "doctor", "--json"))
    assert "q35-quiet, uptime, noted" in json.dumps(found)
    assert TOOL in run(sys.executable, "-m", "smmlab", "run", "uptime", "--dry-run")
    lab.inventory.write_text("[vm]\nvm1 power_driver=noted power_noted_text=[1]\n")
    playbook = Path(sys.executable).with_name("ansible-playbook")
    said = run(playbook, "-vv", "-i", "inventory.ini", "smmlab.lab.status")
    assert f"task path: {tmp_path}/site/" in said
    assert "power_noted_text is [1]" in said
