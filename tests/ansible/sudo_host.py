"""An sshd host with real sudo and su, whose accounts exist only in its own mount namespace."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.end_to_end.faults.machines import machines

ADA = "ada's $xyzzy #1"  # her login's password, and so the one that her sudo asks for
ROOT = "root's other xyzzy"
# ada needs a password for sudo, bob needs none, and eve may not use it.
ACCOUNTS = """
set -e
mount -t tmpfs tmpfs /var/log
mount -t tmpfs -o mode=755 tmpfs /home
sed -i -E 's|^(root(:[^:]*){4}):[^:]*|\\1:/home/root|' /etc/passwd
mkdir /home/root
for user in ada bob eve; do useradd --no-log-init -m -p '*' --shell /bin/sh $user; done
useradd --no-log-init --non-unique --uid 0 --home /home/root toor
printf '%s\\n' 'ada ALL=(ALL:ALL) ALL' 'bob ALL=(ALL:ALL) NOPASSWD: ALL' \\
  'Defaults timestamp_timeout=0, !fqdn' >/etc/sudoers
chmod 440 /etc/sudoers
chpasswd --crypt-method SHA256
"""
SSHD_CONFIG = """\
AuthorizedKeysFile /etc/ssh/lab_key.pub
PasswordAuthentication yes
Subsystem sftp internal-sftp
"""


@contextmanager
def sudo_host(parent, name="box"):
    if os.geteuid() != 0:
        pytest.skip("sshd and its namespaces need root")
    with machines(parent, [name]) as (machine,):
        folder = machine.folder
        shutil.copy(folder / "key.pub", machine.path("/etc/ssh/lab_key.pub"))
        (folder / "sshd_config").write_text(SSHD_CONFIG + (folder / "sshd_config").read_text())
        machine.press("off")
        machine.press("on")
        if not shutil.which("sudo"):
            _unpack_sudo(machine)
        on_host(machine, ACCOUNTS, f"ada:{ADA}\nroot:{ROOT}\n")
        yield machine


def on_host(machine, script, stdin=""):
    argv = [machine.folder / "ssh", machine.name, script]
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _unpack_sudo(machine):
    """Installing it would change this machine."""
    folder = machine.folder
    subprocess.run(["apt-get", "download", "sudo"], cwd=folder, check=True, capture_output=True)
    unpack = f"""
        set -e
        dpkg-deb --extract {folder}/sudo_*.deb /run/sudo-files
        cp -r /run/sudo-files/etc/pam.d /etc
        mount -t overlay overlay -o lowerdir=/run/sudo-files/usr:/usr /usr
    """
    on_host(machine, unpack)
