"""`./lab test [--all] [PYTEST ARGUMENT...]`. With pytest arguments, it runs pytest alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.packages import CONTROLLER_JOBS, install_missing
from smmlab.core.places import ASSETS, cache_dir
from smmlab.core.process import search_path

# One more than the cores, as tests often wait. Beyond four, the VM's tests set the pace.
WORKERS = min(len(os.sched_getaffinity(0)) + 1, 4)


def project_files(*patterns):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *patterns]
    names = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    return [name for name in names if Path(name).exists()]


def linters():
    return {
        "ruff": ["ruff", "check", "--quiet"],
        "ruff format": ["ruff", "format", "--check", "--quiet"],
        "mypy": ["mypy"],
        "imports": ["lint-imports", "--no-cache", "--no-logo"],
        "ansible-lint": ["ansible-lint", "-q", "--offline"],
        "shellcheck": ["shellcheck", "lab", ".ci/run", *project_files("*.sh")],
        "clang-format": ["clang-format", "--dry-run", "--Werror", *project_files("*.c", "*.h")],
        "clang-tidy, enclave": ["make", "-s", "-C", "enclave", "lint"],
        "clang-tidy, counter": ["make", "-s", "-C", "instruments/counter", "lint"],
        "clang-tidy, server": ["make", "-s", "-C", "server", "lint"],
    }


def lint(command):
    return subprocess.run(
        ["nice", *command], input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def environment():
    """What the compilers and mypy have done is kept between runs, and between checkouts."""
    folders = [str(Path(sys.executable).parent), "/usr/lib/ccache", search_path()]
    return {
        "PATH": os.pathsep.join(folders),
        "LC_ALL": "C.UTF-8",
        "CCACHE_DIR": str(cache_dir() / "tests" / "ccache"),
        "CCACHE_MAXSIZE": "500M",
        "CCACHE_NOHASHDIR": "1",
        "MYPY_CACHE_DIR": str(cache_dir() / "tests" / "mypy"),
    }


def main(arguments):
    os.chdir(ASSETS)
    os.environ.update(environment())
    install_missing(
        [*CONTROLLER_JOBS, "tests", "server-build"], cache_dir() / "packages.log", print
    )
    chosen = [argument for argument in arguments if argument != "--all"]
    selection = [] if "--all" in arguments else ["-m", "not slow"]
    pytest = ["pytest", *selection, *(chosen or ["--numprocesses", str(WORKERS)])]
    commands = {} if chosen else linters()
    failed = []
    with ThreadPoolExecutor(1) as pool:
        linted = pool.map(lint, commands.values())
        if subprocess.run(pytest, stdin=subprocess.DEVNULL).returncode:
            failed.append("pytest")
        for title, done in zip(commands, linted, strict=True):
            print(f"== {title}: " + (f"failed\n{done.stdout}" if done.returncode else "passed"))
            if done.returncode:
                failed.append(title)
    return f"failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except LabError as error:
        sys.exit(str(error))
