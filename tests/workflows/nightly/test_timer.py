"""The real command and the real systemd, in the shared guest."""

import importlib.util
import json
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from smmlab.core.places import ASSETS
from smmlab.hosts.vm.network import ssh_config

# Enough for `nightly` to start, find that its ref does not exist, and record that.
PACKAGES = (
    *("annotated_types", "click", "pydantic", "pydantic_core", "typing_extensions"),
    *("typing_inspection", "yaml"),
)
LAB = '/root/Ada\'s "lab", 100% $HOME'
PYTHON_PATH = "/usr/local/lib/python3.11/dist-packages"


def source_of(package):
    origin = Path(importlib.util.find_spec(package).origin)
    return origin.parent if origin.name == "__init__.py" else origin


@pytest.fixture
def guest(vm_lab):
    if not list(source_of("pydantic_core").glob("*cpython-311*")):
        pytest.skip("the guest's Python is 3.11, and this one's packages do not suit it")
    paths = [
        ASSETS / "smmlab",
        ASSETS / "experiments",
        ASSETS / "server",
        *map(source_of, PACKAGES),
    ]
    members = [word for path in paths for word in ("-C", path.parent, path.name)]
    archive = subprocess.check_output(["tar", "-c", *members])
    ssh = ["ssh", "-F", ssh_config(vm_lab, "vm1"), "vm1"]
    subprocess.run(
        [*ssh, f"mkdir -p {PYTHON_PATH} && tar -x -C {PYTHON_PATH}"], input=archive, check=True
    )
    # The guest has no Ansible, with which --install would check the inventory.
    reader = f"{PYTHON_PATH}/smmlab/ansible/read_inventory.py"
    vm_lab.ssh(f"echo 'def read_inventory(*_): return []' >>{reader}")
    vm_lab.ssh(f"mkdir {shlex.quote(LAB)} && touch {shlex.quote(LAB)}/inventory.ini")
    yield lambda command: vm_lab.ssh(f"cd {shlex.quote(LAB)} && {command}").stdout
    vm_lab.ssh(f"rm -rf {shlex.quote(LAB)} {PYTHON_PATH}/*")


@pytest.mark.vm
@pytest.mark.slow
def test_the_timer_is_installed_fires_and_is_removed(guest):
    guest("date -d '2 minutes' +'at: %H:%M' > nightly.yml")
    said = guest("python3 -m smmlab nightly --install --limit 'no such%n$host'")
    guest("echo 'ref: main' >> nightly.yml")
    timer = said.split()[1]
    try:
        assert guest(f"systemctl is-enabled {timer}; systemctl is-active {timer}").split() == [
            "enabled",
            "active",
        ]
        deadline = time.monotonic() + 400
        while '"failed"' not in (night := guest("cat results/*/night.json 2>/dev/null || true")):
            assert time.monotonic() < deadline, guest(f"journalctl -u {timer[:-6]} | tail -20")
            time.sleep(5)
        assert json.loads(night)["lab"] == Path(LAB).name
        assert "is not a git repository" in json.loads(night)["verdicts"][0]["detail"]
    finally:
        removed = guest("python3 -m smmlab nightly --uninstall")
    assert timer in removed
    assert "smmlab-nightly" not in guest("systemctl list-timers --all; ls -R /etc/systemd/system")
    assert "No timer" in guest("python3 -m smmlab nightly --uninstall")
