"""Running a program on the controller. Standard library only: `make -C server` reaches this."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from smmlab.core.errors import LabError, UsageError

Argument = str | Path
_QUOTED_LINES = 15
# A compiler's or patch's, which a parallel make leaves far from the end of its output.
_FIRST_FAULT = re.compile(r":\d+: (fatal )?error: |: undefined reference to |^Hunk #\d+ FAILED at ")


def search_path() -> str:
    """The user's path, and the sbin folders that Debian leaves out of it."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def find_program(name: str) -> str:
    if "/" in name:
        return name
    path = shutil.which(name, path=search_path())
    if path is None:
        raise UsageError(f"{name} is not installed. `smmlab up` installs what the controller lacks")
    return path


def run_program(
    argv: Sequence[Argument],
    *,
    log: Path | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = 3600,
    name: str = "",
) -> str:
    """Return the program's output, or append it to `log`. A failure quotes a few lines."""
    name = name or str(argv[0])
    words = [find_program(str(argv[0])), *map(str, argv[1:])]
    environment = {**os.environ, "PATH": search_path(), "LC_ALL": "C.UTF-8", **(env or {})}
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
    with (log or Path(os.devnull)).open("a") as stream:
        print("$", shlex.join(words), file=stream, flush=True)
        sink = stream if log else subprocess.PIPE
        try:
            done = subprocess.run(
                words,
                input=stdin,
                stdout=sink,
                stderr=sink,
                cwd=cwd,
                env=environment,
                timeout=timeout,
                text=True,
                errors="replace",
            )
        except subprocess.TimeoutExpired:
            raise LabError(_failure(f"{name} ran for over {timeout:.0f} s", "", log)) from None
    if done.returncode != 0:
        outcome = f"{name} failed with status {done.returncode}"
        raise LabError(_failure(outcome, done.stderr or done.stdout, log))
    return done.stdout or ""


def run_git(arguments: Sequence[Argument], *, cwd: Path, stdin: str = "") -> str:
    """On the lab's own copies, where no setting or repository of the user's must have a say."""
    unset = [f"--unset={name}" for name in os.environ if name.startswith("GIT_")]
    own = ["GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME=/dev/null"]
    own.append(f"GIT_CEILING_DIRECTORIES={cwd.resolve().parent}")
    argv = ["env", *unset, *own, find_program("git"), *arguments]
    return run_program(argv, cwd=cwd, stdin=stdin, name="git")


def _failure(outcome: str, said: str, log: Path | None) -> str:
    if log:
        said = ("\n" + log.read_text(errors="replace")).rpartition("\n$ /")[2].partition("\n")[2]
    lines = said.strip().splitlines()
    faults = [at for at, line in enumerate(lines) if _FIRST_FAULT.search(line)]
    start = faults[0] - 1 if faults else len(lines) - _QUOTED_LINES
    quoted = [f"  {line[:300]}" for line in lines[max(0, start) :][:_QUOTED_LINES]]
    return "\n".join([f"{outcome}:", *quoted, *([f"Its whole output is in {log}"] if log else [])])
