"""Both ways into the sandbox, whoever runs the tests: a user namespace says who we are."""

import subprocess
import sys

from smmlab.core.places import ASSETS

RUN = """
import sys
from pathlib import Path
from smmlab.firmware.libreboot import lbmk_root, pinned_release, run_unprivileged

work = Path(sys.argv[1])
script = ["sh", "-c", "id -u >uid && ! touch /usr/mark"]
run_unprivileged(script, root=lbmk_root(pinned_release()), work=work, log=work / "log")
"""


def run_as(uid, work):
    argv = ["unshare", f"--map-user={uid}", f"--map-group={uid}", sys.executable, "-c", RUN, work]
    return subprocess.run(argv, cwd=ASSETS, capture_output=True, text=True)


def test_an_ordinary_user_stays_who_they_are(shared_cache, tmp_path):
    done = run_as(1000, tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "uid").read_text() == "1000\n"


def test_a_root_that_cannot_become_another_user_is_told_so(shared_cache, tmp_path):
    assert "UsageError: lbmk refuses to run as root" in run_as(0, tmp_path).stderr
    assert not (tmp_path / "uid").exists()
