import subprocess

from smmlab.core.files import locked
from smmlab.core.places import ASSETS

SERVER = ASSETS / "server"


def make_in(folder, *arguments):
    """Workers that share the folder take turns."""
    command = ["make", "-s", "-j2", "-C", SERVER, f"BUILD={folder}", *arguments]
    with locked(folder / ".lock"):
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr
