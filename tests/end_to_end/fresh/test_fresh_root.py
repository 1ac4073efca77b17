"""The README's two commands, on a system with nothing installed, as a user with sudo."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from smmlab.core.places import ASSETS
from smmlab.firmware.bootstrap import bootstrap

pytestmark = [pytest.mark.slow, pytest.mark.timeout(5400)]

# How this machine reaches its mirrors.
NETWORK_FILES = ["/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf", "/etc/apt/apt.conf.d"]
NETWORK_FILES += ["/usr/local/share/ca-certificates"]
CHECKOUT = "home/ada/my work/smmlab"

# pivot_root and not chroot, inside which the kernel refuses user namespaces. The new process
# namespace ends the VM when the script ends.
ENTER = """
set -e
mount --bind . . && cd "$PWD"
mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
mkdir -p .old && pivot_root . .old && cd / && umount -l /.old
exec env -i /usr/sbin/runuser --login ada --command "$1"
"""


@pytest.fixture
def fresh_root(tmp_path, release):
    if os.geteuid() != 0:
        pytest.skip("entering a fresh root needs root")
    root = tmp_path / "root"
    root.mkdir()
    commands = [["useradd", "--create-home", "ada"], ["chmod", "0700", "/home/ada"]]
    packages = ["sudo", "mount", "passwd"]
    bootstrap(tmp_path / "root.tar", release, packages, tmp_path / "log", commands=commands)
    subprocess.run(["tar", "--numeric-owner", "-xpf", "../root.tar"], cwd=root, check=True)
    present = [path for path in NETWORK_FILES if Path(path).exists()]
    subprocess.run(["cp", "-RL", "--parents", *present, root], check=True)
    (root / "etc/sudoers.d/ada").write_text("ada ALL=NOPASSWD: ALL\n")
    subprocess.run(["git", "clone", "-q", ASSETS, root / CHECKOUT], check=True)
    subprocess.run(["chroot", root, "chown", "-R", "ada:", "/home/ada"], check=True)
    yield root
    shutil.rmtree(root)


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_the_readme_needs_nothing_but_debian(fresh_root):
    steps = ["doctor", "up", "export >samples.csv", "attest", "down", "test"]
    script = " && ".join([f"cd '/{CHECKOUT}'", *(f"./lab {step}" for step in steps)])
    enter = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", ENTER, "sh"]
    subprocess.run([*enter, script], cwd=fresh_root, stdin=subprocess.DEVNULL, check=True)
    with (fresh_root / CHECKOUT / "samples.csv").open() as samples:
        modes = {row["mode"] for row in csv.DictReader(samples) if row["valid"] == "true"}
    assert modes == {"nginx", "openssl", "inprocess", "process", "smm", "sealed", "tpm"}
    home = (fresh_root / "home/ada").rglob("*")
    assert not [path for path in home if path.lstat().st_uid == 0]
