"""The lab's state/, which holds its private keys."""

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab


def make_state_folder(lab: Lab) -> None:
    """It hides itself from git, as a lab may lie in a project whose .gitignore is the user's."""
    lab.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (ignore := lab.state / ".gitignore").exists():
        write_atomically(ignore, "*\n")
