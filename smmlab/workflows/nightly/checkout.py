"""Running a night from a git ref: its Python, playbooks, experiments and C sources alike."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from smmlab.core.commit import COMMIT_VARIABLE
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.firmware.commits import commit_tree, find_ref

REPOSITORY_VARIABLE = "SMMLAB_REPOSITORY"


def run_from_ref(lab: Lab, ref: str, repository: str | None, arguments: Sequence[str]) -> int:
    source, commit = find_ref(lab, ref, repository)
    tree = commit_tree(source, commit)
    if not (tree / "smmlab" / "cli" / "commands" / "nightly.py").is_file():
        raise UsageError(f"{ref} of {source} is not a version of smmlab that has `nightly`")
    chosen = {"PYTHONPATH": str(tree), COMMIT_VARIABLE: commit, REPOSITORY_VARIABLE: str(source)}
    argv = [sys.executable, "-P", "-m", "smmlab", "-C", str(lab.root), "nightly", *arguments]
    child = subprocess.Popen(["setpriv", "--pdeathsig", "TERM", *argv], env=os.environ | chosen)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: child.send_signal(received))
    return child.wait()


def committed_experiments(lab: Lab, names: Sequence[str]) -> list[str]:
    """In a lab that is the repository itself, its own files are the half-edited ones."""
    if os.environ.get(REPOSITORY_VARIABLE) != str(lab.root):
        return list(names)
    found = ([ASSETS / "experiments" / f"{name}.yml", ASSETS / name] for name in names)
    return [
        next((str(path) for path in paths if path.is_file()), name)
        for name, paths in zip(names, found, strict=True)
    ]
