"""An sshd host with its own apt and dpkg, whose archive holds empty packages that a test makes."""

import hashlib
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from smmlab.core.places import ASSETS
from tests.end_to_end.faults.machines import machines

# Nothing that apt, dpkg or GRUB writes may reach the real machine.
PRIVATE = """
for folder in /etc/apt /var/cache /var/log /var/lib/apt /var/lib/dpkg /boot /usr/local/sbin; do
  mount -t tmpfs -o mode=755 tmpfs "$folder"
done
mkdir -p /etc/apt/apt.conf.d /etc/apt/preferences.d /var/log/apt /var/lib/apt/lists/partial \
  /var/cache/apt/archives/partial /var/lib/dpkg/info /var/lib/dpkg/updates /run/archive
touch /var/lib/dpkg/status /run/archive/Packages
rm -f /etc/systemd/system/nginx.service
echo 'deb [trusted=yes] file:/run/archive ./' >/etc/apt/sources.list
"""
CONTROL = "Package: {}\nVersion: {}\nArchitecture: all\nMaintainer: none\nDescription: none\n"


class DebianHost:
    def __init__(self, machine):
        self.machine = machine
        self.path = machine.path
        # The test's hosts all have one address, so they must share no connection.
        self.login = (
            f"{machine.login} ansible_ssh_transfer_method=piped ansible_remote_tmp=/run/ansible "
            "ansible_ssh_args=-oControlPath=none ansible_python_interpreter=/usr/bin/python3"
        )
        self.run(f"set -e{PRIVATE}")

    def run(self, script):
        argv = [self.machine.folder / "ssh", self.machine.name, script]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def program(self, name, script):
        path = self.path(f"/usr/local/sbin/{name}")
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def has(self, *names, fields=""):
        """Records version 1 of each as installed."""
        with self.path("/var/lib/dpkg/status").open("a") as status:
            for name in names:
                print(
                    f"{CONTROL.format(name, 1)}{fields}Status: install ok installed\n", file=status
                )
                self.path(f"/var/lib/dpkg/info/{name}.list").touch()

    def offers(self, name, version=1, fields=""):
        control = CONTROL.format(name, version) + fields
        source = self.machine.folder / "packages" / name
        (source / "DEBIAN").mkdir(parents=True)
        (source / "DEBIAN/control").write_text(control)
        package = self.path(f"/run/archive/{name}.deb")
        subprocess.run(
            ["dpkg-deb", "-Znone", "-b", source, package], check=True, capture_output=True
        )
        content = package.read_bytes()
        with self.path("/run/archive/Packages").open("a") as index:
            print(f"{control}Filename: ./{name}.deb\nSize: {len(content)}", file=index)
            print(f"SHA256: {hashlib.sha256(content).hexdigest()}\n", file=index)

    def versions(self):
        listing = self.run("dpkg-query --show --showformat='${Package} ${Version}\\n'")
        return dict(line.split() for line in listing.splitlines())


@contextmanager
def debian_host(folder, name):
    if os.geteuid() != 0:
        pytest.skip("sshd and its namespaces need root")
    with machines(folder, [name]) as (machine,):
        yield DebianHost(machine)


def play(folder, inventory, tasks, *options, status=0, hosts="all", environment=()):
    """Runs the tasks through plain ansible-playbook, and returns what it printed."""
    lab = folder / "lab"
    lab.mkdir(exist_ok=True)
    (lab / "inventory.ini").write_text(inventory)
    (lab / "play.yml").write_text(
        yaml.dump([{"hosts": hosts, "gather_facts": False, "tasks": tasks}])
    )
    done = subprocess.run(
        [
            Path(sys.executable).with_name("ansible-playbook"),
            "-iinventory.ini",
            "play.yml",
            *options,
        ],
        cwd=lab,
        env={**os.environ, "ANSIBLE_CONFIG": str(ASSETS / "ansible.cfg"), **dict(environment)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def role(name, tasks_from="main", **variables):
    return {
        "import_role": {"name": f"smmlab.lab.{name}", "tasks_from": tasks_from},
        "vars": variables,
    }
