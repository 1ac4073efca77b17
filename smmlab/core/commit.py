"""The git commit of smmlab itself."""

import json
import os
from importlib.metadata import distributions
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.places import IMPORT_ROOT
from smmlab.core.process import run_program

COMMIT_VARIABLE = "SMMLAB_COMMIT"  # for a tree that was exported from git
DIRTY = "-dirty"
_SOURCES = ("smmlab", "plugins", "enclave", "server", "firmware-builds", "instruments")
# A checkout is a lab too. A new file in these is the lab's own, as its inventory is.
_SHARED_WITH_LAB = ("playbooks", "roles", "experiments")


def own_commit(root: Path = IMPORT_ROOT) -> str | None:
    """The full hash, and then DIRTY if the sources have been edited. None if it is unknown."""
    if exported := os.environ.get(COMMIT_VARIABLE):
        return exported
    for installed in distributions(name="smmlab", path=[str(root)]):
        if installed.read_text("RECORD"):
            # pip writes this for `pip install git+URL`.
            origin = json.loads(installed.read_text("direct_url.json") or "{}")
            return origin.get("vcs_info", {}).get("commit_id") or None
    # Left to search, git would find any repository that a copy lies in.
    git = ["git", "--no-optional-locks", "--git-dir=.git", "--work-tree=."]
    status = [*git, "status", "--porcelain"]
    try:
        commit = run_program([*git, "rev-parse", "--verify", "HEAD"], cwd=root).strip()
        edits = run_program([*status, "--untracked-files=normal", *_SOURCES], cwd=root)
        edits += run_program([*status, "--untracked-files=no", *_SHARED_WITH_LAB], cwd=root)
    except LabError:
        return None
    return commit + DIRTY if edits else commit
