import json
import os
import subprocess
import sys
import zipfile

import pytest

from smmlab.core.places import ASSETS
from tests.labs import DrivenLab


def test_init_never_overwrites_a_lab(empty_lab):
    empty_lab.inventory.write_text("# mine\n")
    assert "already a lab" in empty_lab.run("init", empty_lab.root, status=2).stderr
    assert empty_lab.inventory.read_text() == "# mine\n"


@pytest.mark.parametrize("command", ["up", "down", "status", "export", "runs"])
def test_a_folder_that_is_no_lab_is_named_and_left_empty(tmp_path, command):
    assert "smmlab init" in DrivenLab(tmp_path).run(command, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_status_works_in_crons_bare_environment(empty_lab):
    bare = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin", "LC_ALL": "C"}
    (host,) = json.loads(empty_lab.run("status", "--json", env=bare).stdout)
    assert (host["host"], host["state"], host["emulated"]) == ("vm1", "off", True)


@pytest.mark.parametrize(
    ("inventory", "arguments", "cause"),
    [
        ("[vm]\nvm1\n", ["--limit", "vm2"], "vm2"),
        ("[vms]\nvm1\n", [], "no host was chosen"),
        ("[vm]\nvm1 power_driver=qmeu\n", [], "must be one of"),
        ("[vm]\nvm1 power_boot_timeout=soon\n", [], "power_boot_timeout"),
        ("[vm]\nvm1 no_value\n", [], "no_value"),
    ],
)
def test_a_bad_inventory_cannot_start(empty_lab, inventory, arguments, cause):
    empty_lab.inventory.write_text(inventory)
    assert cause in empty_lab.run("status", *arguments, status=2).stderr


@pytest.mark.parametrize("command", ["flash", "restore"])
def test_a_command_for_chips_refuses_an_ordinary_machine(empty_lab, command):
    empty_lab.inventory.write_text("[vm]\nvm1\n[linux]\nbox ansible_ssh_executable=/bin/false\n")
    said = empty_lab.run(command, "--limit", "box", "--yes", status=2).stderr
    assert "from the group vm, x200 or t60 of" in said
    assert "no other is ever flashed" in said


def test_a_byte_order_mark_before_a_group_is_named(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1\n", encoding="utf-8-sig")
    assert "byte order mark" in empty_lab.run("status", status=2).stderr


def test_an_unknown_experiment_is_refused_before_any_host_is_touched(empty_lab):
    assert "handshake" in empty_lab.run("run", "handshak", status=2).stderr
    assert not empty_lab.logs.exists()


def test_the_wheel_carries_the_assets_and_works_far_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ASSETS, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        assert not [name for name in wheel.namelist() if name.endswith((".o", ".rom"))]

    def python(*arguments, path=site):
        argv, env = [sys.executable, *arguments], {**os.environ, "PYTHONPATH": str(path)}
        return subprocess.check_output(argv, cwd=tmp_path, env=env, text=True)

    assets = python("-c", "from smmlab.core.places import *; print(ASSETS)")
    assert assets == f"{site}/ansible_collections/smmlab/lab\n"
    sources = (
        "from smmlab.firmware.cache import content_key; from smmlab.core.places import ASSETS;"
        "print([content_key(ASSETS / name) for name in "
        "'enclave server firmware-builds roles playbooks experiments galaxy.yml'.split()])"
    )
    assert python("-c", sources) == python("-c", sources, path=ASSETS)
    (tmp_path / "inventory.ini").write_text("[vm]\naround\n")  # a lab that holds its installation
    assert "around (emulated): off" in python("-m", "smmlab", "status")
    python("-m", "smmlab", "init", "far")
    assert "vm1 (emulated): off" in python("-m", "smmlab", "-C", "far", "status")
