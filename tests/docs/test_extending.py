"""Follows docs/extending.md in a lab and in a copy of the project, by only adding files."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from smmlab.core.places import ASSETS
from tests.docs.pages import extension_examples, write_examples
from tests.report.made_up import words
from tests.sources import copy_of_the_project

IN_THE_SOURCES = ("server/", "enclave/", "smmlab/")
IN_THE_LAB = tuple(name for name in extension_examples() if not name.startswith(IN_THE_SOURCES))
OTHER_PLACES = {
    "boards": "firmware-builds/boards",
    "power_drivers": "smmlab/power/drivers",
    "measuring_tools": "smmlab/measure/tools",
}
ECHO = """python3 -c '
import socket, struct
daemon = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
daemon.connect("/run/smmlab-keyd-process/key.sock")
daemon.send(struct.pack("<I4sHHI1024s", 1, b"SMML", 1, 0x80, 1, b"hello"))
print(daemon.recv(4096)[16:21].decode())'"""
FIND_THEM = """
from pathlib import Path
from smmlab.core.boards import find_board
from smmlab.core.extensions import use_lab
from smmlab.core.places import Lab
from smmlab.firmware.coreboot import coreboot_build_id
from smmlab.measure.tool import find_tool
from smmlab.power.drivers import find_driver

with use_lab(Lab(Path.cwd())):
    build_id = coreboot_build_id(find_board("q35-quiet"), 8, "", 64)
    print(build_id, list(find_tool("uptime").metrics), find_driver("noted").__name__)
"""
BACKLOG = "/proc/sys/net/ipv4/tcp_max_syn_backlog"


def test_a_board_a_driver_and_a_tool_are_the_same_in_the_sources_as_in_a_lab(tmp_path):
    def found(sources):
        environment = {**os.environ, "PYTHONPATH": str(sources)}
        return subprocess.check_output([sys.executable, "-c", FIND_THEM], cwd=lab, env=environment)

    lab, copy = tmp_path / "lab", copy_of_the_project(tmp_path / "sources")
    write_examples(lab, *OTHER_PLACES)
    in_the_lab = found(ASSETS)
    for folder, place in OTHER_PLACES.items():
        shutil.copytree(lab / folder, copy / place, dirs_exist_ok=True)
        shutil.rmtree(lab / folder)
    assert found(copy) == in_the_lab


@pytest.mark.slow
@pytest.mark.timeout(2700)
def test_each_kind_of_extension_is_only_new_files_and_works_from_a_wheel(
    empty_lab, tmp_path, monkeypatch
):
    lab, copy = empty_lab, copy_of_the_project(tmp_path / "sources")
    write_examples(copy, *IN_THE_SOURCES)
    write_examples(lab.root, *IN_THE_LAB)
    shutil.copytree(ASSETS / "examples/roles/sysctl", lab.root / "roles/sysctl")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=copy, check=True
    )
    shutil.unpack_archive(next(copy.glob("dist/*.whl")), tmp_path / "site", "zip")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    lab.inventory.write_text(
        "[vm]\nvm1 firmware_board=q35-quiet power_driver=noted server_modes=process,smm,tardy\n"
    )

    lab.run("doctor")
    assert "throwing the switch" in lab.run("up", "--no-run").stdout
    manifest = json.loads((lab.firmware / "q35-quiet/manifest.json").read_text())
    assert manifest["build_id"] in lab.status()["firmware"]
    assert b"enclave_run_echo" in (lab.firmware / "q35-quiet/smm.elf").read_bytes()
    assert lab.ssh(ECHO).stdout == "hello\n"
    assert lab.fetch(lab.urls()["tardy"]) == lab.fetch(lab.urls()["smm"])
    assert lab.ssh(f"cat {BACKLOG} /etc/motd").stdout.startswith("2048\nThis host is measured")

    lab.run("run", "uptime")
    report = words(lab.results / "report/index.html")
    assert "uptime on vm1 (emulated) has 18 samples." in report
    assert "own_roles / sysctl, before / finished true" in report
    assert "own_roles / after-deploy.yml / finished true" in report

    lab.ssh(f"echo 300 >{BACKLOG}")
    lab.run("up", "--no-run", "--check", "--tags", "deploy")
    assert lab.ssh(f"cat {BACKLOG}").stdout == "300\n"
    lab.run("up", "--no-run", "--tags", "deploy")
    assert lab.ssh(f"cat {BACKLOG}").stdout == "2048\n"
    lab.run("down")
    (lab.root / "group_vars/vm.yml").unlink()
    lab.run("up", "--no-run")
    assert lab.ssh(f"cat {BACKLOG}").stdout == "2048\n"
