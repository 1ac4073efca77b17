"""Plain ansible-playbook on a lab, as a user starts it from a checkout."""

import json
import os
import re
import subprocess
import sys

from smmlab.core.places import ASSETS


def ansible(tool, *arguments, status=0, **environment):
    done = subprocess.run(
        [sys.executable, "-m", f"ansible.cli.{tool}", *map(str, arguments)],
        cwd=ASSETS,
        env={**os.environ, "LC_ALL": "C.UTF-8", "PYTHONWARNINGS": "ignore", **environment},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def play(lab, *arguments, variables=None, **options):
    """A text that ends in .yml is one of the shipped playbooks."""
    names = [each for each in arguments if isinstance(each, str) and each.endswith(".yml")]
    given = [ASSETS / "playbooks" / each if each in names else each for each in arguments]
    extra = ["-e", json.dumps(variables or {}, default=str)]
    return ansible("playbook", "-i", lab.inventory, *extra, *given, **options)


def changes(output):
    """How many tasks changed something, by the last recap."""
    return sum(map(int, re.findall(r" changed=(\d+)", output.rpartition("PLAY RECAP")[2])))
