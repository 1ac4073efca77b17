"""Hosts that are real sshds in namespaces, each with a power switch. They have no systemd."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

SSHD_CONFIG = """\
ListenAddress 127.0.0.1:2222
HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
PidFile {folder}/listening
PasswordAuthentication no
StrictModes no
LogLevel ERROR
"""
SSH_CONFIG = """\
HostName 127.0.0.1
Port 2222
IdentityFile {folder}/key
UserKnownHostsFile {folder}/known_hosts
KexAlgorithms curve25519-sha256
"""


@dataclass(frozen=True)
class Machine:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def login(self) -> str:
        return f"ansible_ssh_executable={self.folder}/ssh"

    @property
    def line(self) -> str:
        """Its line in an inventory."""
        return f"{self.name} {self.login} firmware_source=stock server_modes=none"

    @property
    def switch(self) -> str:
        verbs = (f"power_{v}_command='{self._script} {v}'" for v in ("on", "off", "status"))
        return " ".join(["power_driver=command power_boot_timeout=3", *verbs])

    @property
    def events(self) -> list[str]:
        """What has been done to its power since it was first turned on."""
        return (self.folder / "events").read_text().split()[1:]

    def press(self, verb: str) -> None:
        subprocess.run([self._script, verb], check=True)

    def path(self, inside: str) -> Path:
        return Path(f"/proc/{self._pid}/root{inside}")

    def processes(self) -> dict[int, str]:
        """All but its sshd, by their pids outside it."""
        own, found = Path(f"/proc/{self._pid}/ns/pid").readlink(), {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (entry / "ns/pid").readlink() == own and int(entry.name) != self._pid:
                    found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        return found

    @property
    def _pid(self) -> int:
        return int((self.folder / "pid").read_text())

    @property
    def _script(self) -> Path:
        return self.folder / "machine.sh"


@contextmanager
def machines(parent: Path, names: Sequence[str]) -> Iterator[list[Machine]]:
    if os.geteuid() != 0:
        raise PermissionError("sshd and its namespaces need root")
    with ExitStack() as stack:
        made = [_made(parent / name) for name in names]
        for machine in made:
            stack.callback(machine.press, "off")
            machine.press("on")
        yield made


def _made(folder: Path) -> Machine:
    for name in ("etc", "etc.work", "var-lib", "var-lib.work"):
        (folder / name).mkdir(parents=True)
    subprocess.run(["ssh-keygen", "-q", "-ted25519", "-N", "", "-f", folder / "key"], check=True)
    shutil.copy(Path(__file__).with_name("machine.sh"), folder)
    files = {
        "known_hosts": f"[127.0.0.1]:2222 {(folder / 'key.pub').read_text()}",
        "sshd_config": SSHD_CONFIG.format(folder=folder),
        "ssh_config": SSH_CONFIG.format(folder=folder),
        "ssh": f'#!/bin/sh\nexec {folder}/machine.sh ssh "$@"\n',
        "firmware": "stock-1\n",
        "etc/machine-folder": f"{folder}\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "ssh").chmod(0o755)
    return Machine(folder)
