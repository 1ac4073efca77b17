"""Running a night from a git ref: its Python, playbooks, experiments and C sources alike."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from smmlab.core.commit import COMMIT_VARIABLE
from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.core.process import run_program
from smmlab.firmware.cache import cached

REPOSITORY_VARIABLE = "SMMLAB_REPOSITORY"


def find_ref(lab: Lab, ref: str, repository: str | None) -> tuple[Path, str]:
    source = (lab.root / Path(repository).expanduser() if repository else ASSETS).resolve()
    if not (source / ".git").exists() and not (source / "HEAD").is_file():
        raise UsageError(f"{source} is not a git repository. Name smmlab's as `repository`")
    ask = ["git", "-C", str(source), "rev-parse", "--verify", "--end-of-options"]
    try:
        return source, run_program([*ask, f"{ref}^{{commit}}"]).strip()
    except LabError as error:
        raise UsageError(f"cannot find the ref {ref!r} in {source}: {error}") from None


def run_from_ref(lab: Lab, ref: str, repository: str | None, arguments: Sequence[str]) -> int:
    source, commit = find_ref(lab, ref, repository)
    tree = cached("checkouts", commit, lambda folder, _: _export(source, commit, folder)).path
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


def _export(source: Path, commit: str, folder: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=folder.parent) as archive:
        run_program(["git", "-C", source, "archive", "--output", archive.name, commit])
        run_program(["tar", "--extract", "--no-same-owner", "--file", archive.name], cwd=folder)
