"""Another machine: a real sshd, with a loopback network and a /var/lib of its own."""

import os
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="sshd and its namespaces need root")

START = """
set -e
ip link set lo up
mount -t tmpfs tmpfs /run && mkdir /run/sshd
mount -t overlay overlay -o lowerdir=/var/lib,upperdir=var-lib,workdir=work /var/lib
exec /usr/sbin/sshd -D -e -f "$PWD/sshd_config"
"""
SSHD_CONFIG = """\
ListenAddress 127.0.0.1:2222
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/login_key.pub
AllowTcpForwarding {forwarding}
PasswordAuthentication no
StrictModes no
PidFile none
LogLevel ERROR
"""


@dataclass
class OtherMachine:
    folder: Path
    pid: int

    @property
    def line(self):
        """Its settings in an inventory. Without any one of them it cannot be reached."""
        known = f"-F none -oUserKnownHostsFile={self.folder}/known_hosts"
        return (
            f"ansible_host=127.0.0.1 ansible_port=2222 ansible_ssh_executable={self.folder}/ssh "
            f"ansible_ssh_private_key_file={self.folder}/login_key "
            f"ansible_ssh_common_args={shlex.quote(known)}"
        )

    def vm_folders(self):
        return sorted((self.folder / "var-lib" / "smmlab-vms").glob("*"))

    def run(self, *argv):
        inside = ["nsenter", f"--target={self.pid}", "--net", *map(str, argv)]
        return subprocess.check_output(inside, text=True)

    def listeners(self):
        return {line.split()[3] for line in self.run("ss", "-Hltn").splitlines()}


@contextmanager
def other_machine(folder, forwarding="local"):
    for name in ("var-lib", "work"):
        (folder / name).mkdir(parents=True)
    for name in ("host_key", "login_key"):
        subprocess.run(["ssh-keygen", "-q", "-ted25519", "-N", "", "-f", folder / name], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:2222 {(folder / 'host_key.pub').read_text()}")
    (folder / "sshd_config").write_text(SSHD_CONFIG.format(folder=folder, forwarding=forwarding))
    argv = ["unshare", "--mount", "--net", "sh", "-c", START]
    with subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL) as sshd:
        try:
            machine = OtherMachine(folder, sshd.pid)
            (folder / "ssh").write_text(f'#!/bin/sh\nexec nsenter -t {sshd.pid} --net ssh "$@"\n')
            (folder / "ssh").chmod(0o755)
            while b"sshd" not in Path(f"/proc/{sshd.pid}/comm").read_bytes() or (
                not machine.listeners()
            ):
                assert sshd.poll() is None
            yield machine
        finally:
            sshd.terminate()
            for vm in machine.vm_folders():
                (vm / "disk.img").unlink(missing_ok=True)
