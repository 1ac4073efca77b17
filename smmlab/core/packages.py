"""Debian packages: which ones a job needs, and installing those that the controller lacks."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import locked
from smmlab.core.places import ASSETS, cache_dir
from smmlab.core.process import run_program, search_path

LIST_INSTALLED = (
    "dpkg-query",
    "--show",
    "--showformat=${db:Status-Status} ${Package} ${Provides}\n",
)
CONTROLLER_JOBS = ("controller_packages", "controller_scan_packages", "controller_scan_clients")
NO_UPGRADES_VARIABLE = "SMMLAB_NO_UPGRADES"
SUPPORTED_SYSTEMS = "Debian 12 or 13 on x86-64"
_APT = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-oDPkg::Lock::Timeout=300")


def package_list(*jobs: str) -> list[str]:
    """A job is a list in packages.toml, or among the vars of the role controller or laptop."""
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    for role in ("controller", "laptop"):
        lists |= yaml.safe_load((ASSETS / "roles" / role / "vars/main.yml").read_bytes())
    return sorted({package for job in jobs for package in lists[job]})


def absent_programs() -> dict[str, str]:
    """The programs that the controller lacks, each with its Debian package."""
    programs = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["programs"]
    return {name: of for name, of in programs.items() if not shutil.which(name, path=search_path())}


def absent_from(listing: str, wanted: Sequence[str]) -> list[str]:
    """Those of `wanted` that the output of LIST_INSTALLED shows neither installed nor provided."""
    rows = [line.replace(",", " ").split() for line in listing.splitlines()]
    present = {name for row in rows if row and row[0] == "installed" for name in row[1:]}
    return [package for package in wanted if package not in present]


def install_commands(packages: Sequence[str]) -> list[list[str]]:
    install = ["install", "--yes", "--no-install-recommends", "--no-upgrade", "--no-remove"]
    return [[*_APT, "update"], [*_APT, *install, *packages]]


def is_unattended_night() -> bool:
    return NO_UPGRADES_VARIABLE in os.environ


def refuse_upgrades(packages: Sequence[str], output_of: Callable[[list[str]], str]) -> None:
    """apt upgrades what a new package needs, even with --no-upgrade. A night must not."""
    if not is_unattended_night():
        return
    planned = output_of([*install_commands(packages)[-1], "--simulate"])
    if upgraded := re.findall(r"^Inst (\S+) \[", planned, re.MULTILINE):
        raise LabError(
            f"installing {' '.join(packages)} would upgrade {' '.join(upgraded)}, which a night "
            "never does. Run `smmlab up`, or the experiment, by hand once"
        )


def controller_system() -> tuple[str, bool]:
    """The system's name, and whether it is supported. `lab` makes the same test in shell."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    name = f"{release.get('PRETTY_NAME', platform.system())} on {platform.machine()}"
    kind = release.get("ID"), release.get("VERSION_ID"), platform.machine()
    return name, kind in (("debian", "12", "x86_64"), ("debian", "13", "x86_64"))


def missing_on_controller(wanted: Sequence[str]) -> list[str]:
    if not shutil.which("dpkg-query"):
        raise UsageError(
            f"the controller must run {SUPPORTED_SYSTEMS}. `smmlab doctor` lists what it lacks"
        )
    return absent_from(run_program(LIST_INSTALLED), wanted)


def require_supported_controller(missing: Sequence[str]) -> None:
    system, is_supported = controller_system()
    if not is_supported:
        raise UsageError(
            f"the controller must run {SUPPORTED_SYSTEMS}, and this is {system}, so nothing "
            f"was installed. It lacks what Debian calls {' '.join(missing)}"
        )


def can_install_unattended() -> bool:
    if os.geteuid() == 0:
        return True
    ask = ["sudo", "-n", "true"]
    # In a session of its own, as Ansible's workers are: sudo remembers passwords by terminal.
    return bool(shutil.which("sudo")) and not (
        subprocess.run(ask, capture_output=True, start_new_session=True).returncode
    )


def install_missing(jobs: Sequence[str], log: Path, say: Callable[[str], None]) -> list[str]:
    """Install what the controller lacks outside a playbook, where sudo can ask for a password."""
    with locked(cache_dir() / "locks" / "packages"):
        missing = missing_on_controller(package_list(*jobs))
        if not missing:
            return []
        require_supported_controller(missing)
        if not can_install_unattended() and not (shutil.which("sudo") and sys.stdin.isatty()):
            raise UsageError(
                "the controller lacks packages, and sudo cannot be used here. As root, run: "
                f"apt-get install --no-install-recommends {' '.join(missing)}"
            )
        sudo = [] if os.geteuid() == 0 else ["sudo"]
        say(f"installing{' with sudo' if sudo else ''}: {' '.join(missing)}")
        update, install = install_commands(missing)
        run_program([*sudo, *update], log=log)
        refuse_upgrades(missing, run_program)
        run_program([*sudo, *install], log=log)
        return missing
