"""Nothing is installed on a system that the lab does not support."""

import platform
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from smmlab.core import packages
from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import ASSETS
from smmlab.hosts.vm import vm_host

SYSTEMS = pytest.mark.parametrize(
    ("name", "version", "machine", "supported"),
    [
        ("ubuntu", "24.04", "x86_64", False),
        ("debian", "11", "x86_64", False),
        ("debian", "12", "aarch64", False),
        ("debian", "12", "x86_64", True),
        ("debian", "13", "x86_64", True),
    ],
)


@SYSTEMS
def test_smmlab_checks_the_system_first(tmp_path, monkeypatch, name, version, machine, supported):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    release = {"ID": name, "VERSION_ID": version, "PRETTY_NAME": f"{name} {version}"}
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(packages, "can_install_unattended", lambda: True)
    ran = []
    monkeypatch.setattr(packages, "run_program", lambda argv, **_: ran.extend(argv) or "")

    if supported:
        assert "swtpm" in packages.install_missing(
            packages.CONTROLLER_JOBS, tmp_path / "log", print
        )
    else:
        with pytest.raises(UsageError, match=f"this is {name} {version} on {machine}.* swtpm"):
            packages.install_missing(packages.CONTROLLER_JOBS, tmp_path / "log", print)
    assert ("apt-get" in ran) == supported


@SYSTEMS
def test_lab_checks_the_system_first(tmp_path, name, version, machine, supported):
    shutil.copy(ASSETS / "lab", tmp_path)
    shutil.copytree(ASSETS / "requirements", tmp_path / "requirements")
    (tmp_path / "os-release").write_text(f'ID={name}\nVERSION_ID="{version}"\n')
    stand_ins = {
        "apt-get": "touch changed; exit 1",
        "sudo": "touch changed; exit 1",
        "uname": f"echo {machine}",
        "no-venv": "exit 1",
    }
    for program, script in stand_ins.items():
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o755)
    argv = ["bwrap", "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev"]
    argv += ["--bind", tmp_path, tmp_path, "--setenv", "PATH", f"{tmp_path}:/usr/bin"]
    argv += ["--ro-bind", "os-release", Path("/etc/os-release").resolve()]
    argv += ["--ro-bind", "no-venv", Path("/usr/bin/python3").resolve()]

    done = subprocess.run([*argv, "./lab", "up"], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 2, done.stderr
    assert (tmp_path / "changed").exists() == supported
    assert ("must run Debian 12 or 13" in done.stderr) != supported


def test_a_vm_host_that_runs_ubuntu_is_refused_before_any_command_changes_it(monkeypatch):
    monkeypatch.setattr(vm_host, "read_facts", lambda _: SimpleNamespace(distribution="ubuntu"))

    with pytest.raises(LabError, match="box must run Debian to be a vm_host, and runs 'ubuntu'"):
        vm_host.require_fit_machine(SimpleNamespace(name="box"), shell=None)
