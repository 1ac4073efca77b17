"""A host's own copy of a shared image, with its name and the lab's SSH keys written in."""

import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.core.process import run_program
from smmlab.hosts.keys import host_key, login_key


def personalised_copy(
    image: Path, target: Path, lab: Lab, host: str, more: Mapping[str, str] | None = None
) -> None:
    """`more` maps further paths in the image to their text."""
    run_program(["cp", "--sparse=always", "--reflink=auto", image, target])
    target.chmod(0o600)
    files = {
        "/etc/hostname": (f"{host}\n", 0o644),
        "/etc/hosts": (f"127.0.0.1 localhost {host}\n::1 localhost\n", 0o644),
        "/etc/machine-id": (f"{uuid.uuid4().hex}\n", 0o444),
        "/etc/ssh/ssh_host_ed25519_key": (host_key(lab, host).private.read_text(), 0o600),
        "/root/.ssh/authorized_keys": (f"{login_key(lab).public}\n", 0o600),
        **{path: (text, 0o644) for path, text in (more or {}).items()},
    }
    with tempfile.TemporaryDirectory() as scratch:
        script = []
        for number, (path, (content, mode)) in enumerate(files.items()):
            Path(scratch, str(number)).write_text(content)
            script += [f"rm {path}", f"write {number} {path}", f"sif {path} mode 0100{mode:o}"]
        debugfs = ["debugfs", "-w", "-f", "-", str(target.resolve())]
        run_program(debugfs, stdin="\n".join(script) + "\n", cwd=Path(scratch))
    # debugfs exits 0 whatever happened.
    for path, (content, _) in files.items():
        if run_program(["debugfs", "-R", f"cat {path}", target]) != content:
            raise LabError(f"could not write {path} into {target}. Is the disk full?")
