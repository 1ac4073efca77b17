"""The collection as ansible-galaxy builds it, and as another project installs and uses it."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from smmlab import __version__
from smmlab.core.places import ASSETS, Lab
from tests.report.made_up import drifting, words
from tests.results.fake_runs import fill, new_run
from tests.run import project_files
from tests.sources import copy_of_the_project

SECRET = b"-----BEGIN A SECRET OF THE " + b"LAB-----"
USED = (
    ".venv/lib/site.py",
    ".vault-password",
    "ansible.cfg",
    "backups/x1/factory.rom",
    "experiments/mine.yml",
    "firmware-builds/out/q35/coreboot.rom",
    "group_vars/all.yml",
    "host_vars/x1.yml",
    "inventory.ini",
    "logs/up.log",
    "nightly.yml",
    "playbooks/host_vars/x1.yml",
    "results/20260101T000000Z-handshake/run.json",
    "roles/mine/vars/main.yml",
    "roles/server/.env",
    "state/ca/ca.key",
    "vault-password.txt",
)
PLAYBOOK = """
- hosts: all
  gather_facts: false
  roles: [smmlab.lab.report]
"""


def tool(name, *arguments, cwd, **environment):
    return subprocess.run(
        [Path(sys.executable).with_name(name), *arguments],
        cwd=cwd,
        env={**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_HOME": str(cwd / "home"), **environment},
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def plant_secrets(checkout, names):
    for name in names:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_bytes(SECRET)


def contents(archive):
    with tarfile.open(archive) as tar:
        return {each.name: tar.extractfile(each).read() for each in tar if not each.isdir()}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    checkout = copy_of_the_project(tmp_path_factory.mktemp("checkout"))
    plant_secrets(checkout, USED)
    (checkout / "ansible.cfg").write_bytes(b"# " + SECRET)  # ansible-galaxy reads it
    built = tool("ansible-galaxy", "collection", "build", cwd=checkout)
    assert built.returncode == 0, built.stdout
    return checkout / f"smmlab-lab-{__version__}.tar.gz"


@pytest.fixture(scope="module")
def installed(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = ["collection", "install", "--offline", "--force", "-p", "collections", archive]
    done = tool("ansible-galaxy", *install, cwd=folder)
    assert done.returncode == 0, done.stdout
    return folder / "collections"


@pytest.fixture
def project(installed, tmp_path):
    shutil.copytree(installed, tmp_path / "collections")
    (tmp_path / "hosts.ini").write_text("[vm]\nvm1\n")
    (tmp_path / "theirs.yml").write_text(PLAYBOOK)
    return tmp_path


def play(project, **environment):
    return tool(
        "ansible-playbook", "-vv", "-i", "hosts.ini", "theirs.yml", cwd=project, **environment
    )


def test_the_collection_has_the_packages_version():
    assert yaml.safe_load((ASSETS / "galaxy.yml").read_text())["version"] == __version__


def test_a_used_checkout_gives_only_the_projects_ansible_files(archive):
    files = contents(archive)
    assert [name for name, data in files.items() if SECRET in data] == []
    ours = project_files("docs", "meta", "playbooks", "plugins", "roles")
    beside = ["README.md", "CHANGELOG.md", "LICENSE", "MANIFEST.json", "FILES.json"]
    assert set(files) == {*ours, *beside}, "galaxy.yml lists what goes in"


def test_another_projects_playbook_runs_an_installed_role(project):
    fill(new_run(Lab(project), ["vm1"]), drifting)
    done = play(project)
    assert done.returncode == 0, done.stdout
    assert f"task path: {project}/collections/ansible_collections/smmlab/lab/roles/" in done.stdout
    assert "vm1 (emulated)" in words(project / "results/report/index.html")


def test_a_package_of_another_version_is_refused_before_a_plugin_imports_it(project):
    collection = project / "collections/ansible_collections/smmlab/lab"
    manifest = json.loads((collection / "MANIFEST.json").read_text())
    manifest["collection_info"]["version"] = "99.0.0"
    (collection / "MANIFEST.json").write_text(json.dumps(manifest))
    (collection / "plugins/action/report.py").write_text("import smmlab.of_a_later_version\n")
    done = play(project)
    assert done.returncode != 0
    assert f"package smmlab 99.0.0, but Ansible has {__version__}" in done.stdout
    assert "probably a bug" not in done.stdout


def test_a_missing_package_is_named(project):
    (project / "smmlab.py").write_text("raise ModuleNotFoundError('smmlab')\n")
    done = play(project, PYTHONPATH=str(project))
    assert done.returncode != 0
    assert f"needs the Python package smmlab {__version__}. Install it" in done.stdout


def test_the_sdist_of_a_used_checkout_has_no_secret_and_gives_the_same_wheel(tmp_path):
    checkout = copy_of_the_project(tmp_path / "checkout")
    plant_secrets(checkout, USED)
    assert tool("hatchling", "build", cwd=checkout).returncode == 0
    (sdist,), (wheel,) = checkout.glob("dist/*.tar.gz"), checkout.glob("dist/*.whl")
    assert [name for name, data in contents(sdist).items() if SECRET in data] == []
    packed = {name.partition("/")[2] for name in contents(sdist)}
    assert packed >= {*project_files("roles", "experiments", "docs")}, "pyproject.toml lists them"
    shutil.unpack_archive(sdist, tmp_path)
    unpacked = tmp_path / f"smmlab-{__version__}"
    assert tool("hatchling", "build", "-t", "wheel", cwd=unpacked).returncode == 0
    assert (unpacked / "dist" / wheel.name).read_bytes() == wheel.read_bytes()
