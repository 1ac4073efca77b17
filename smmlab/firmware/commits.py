"""Finding a commit of smmlab's repository, and its files."""

import tempfile
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.core.process import run_program
from smmlab.firmware.cache import cached


def find_ref(lab: Lab, ref: str, repository: str | None) -> tuple[Path, str]:
    source = (lab.root / Path(repository).expanduser() if repository else ASSETS).resolve()
    if not (source / ".git").exists() and not (source / "HEAD").is_file():
        raise UsageError(f"{source} is not a git repository. Name smmlab's as `repository`")
    ask = ["git", "-C", str(source), "rev-parse", "--verify", "--end-of-options"]
    try:
        return source, run_program([*ask, f"{ref}^{{commit}}"]).strip()
    except LabError as error:
        raise UsageError(f"cannot find the ref {ref!r} in {source}: {error}") from None


def commit_tree(repository: Path, commit: str) -> Path:
    def export(folder: Path, _: Path) -> None:
        with tempfile.NamedTemporaryFile(dir=folder.parent) as archive:
            run_program(["git", "-C", repository, "archive", "--output", archive.name, commit])
            run_program(["tar", "--extract", "--no-same-owner", "--file", archive.name], cwd=folder)

    return cached("checkouts", commit, export).path
