"""Running Ansible's own programs in a lab, and making what a user of them has."""

import os
import subprocess
import sys
from pathlib import Path

from ansible.parsing.vault import VaultLib, VaultSecret


def plain(folder, program, *arguments, status=0, **environment):
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "LC_ALL": "C.UTF-8", **environment},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def play(tasks, hosts="lab"):
    """Its tasks run on the controller."""
    return (
        f"- name: Mine\n  hosts: {hosts}\n  gather_facts: false\n"
        f"  vars: {{ansible_connection: local, ansible_python_interpreter: {sys.executable}}}\n"
        f"  tasks:\n{tasks}"
    )


def encrypted(text, password):
    return VaultLib().encrypt(text, VaultSecret(password.encode())).decode()
