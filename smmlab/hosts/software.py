"""Which systems the lab can use, and installing packages on a machine other than the controller."""

from collections.abc import Callable, Sequence

from smmlab.core.errors import LabError
from smmlab.core.packages import LIST_INSTALLED, absent_from, install_commands, refuse_upgrades
from smmlab.hosts.facts import Facts
from smmlab.hosts.shell import Shell, run_to_the_end

_RELEASES = {"bookworm": "12", "trixie": "13"}


def require_supported(name: str, facts: Facts) -> None:
    if "86" not in facts.machine:
        raise LabError(f"{name}'s architecture is {facts.machine}, and the lab needs x86-64")
    if "lm" not in facts.cpu_flags:
        raise LabError(
            f"{name} has a 32-bit CPU ({facts.cpu}), and the lab needs x86-64. "
            "A T60 takes a Core 2 Duo, such as the T5600"
        )
    if facts.machine != "x86_64":
        raise LabError(f"{name} runs a 32-bit system ({facts.machine}). Install Debian for amd64")
    if facts.distribution != "debian" or facts.release not in _RELEASES:
        raise LabError(
            f"{name} runs {facts.distribution} {facts.release}, "
            f"and the lab needs Debian {' or '.join(_RELEASES.values())}"
        )


def has_systemd(shell: Shell) -> bool:
    return shell.run(["test", "-d", "/run/systemd/system"]).status == 0


def require_systemd(name: str, shell: Shell) -> None:
    if not has_systemd(shell):
        raise LabError(
            f"{name} does not run systemd, which the servers need. With server_modes=none "
            "it can still run a tool of your own"
        )


def has_program(shell: Shell, name: str) -> bool:
    return shell.run(["sh", "-c", 'command -v "$1"', "sh", name]).status == 0


def missing_packages(shell: Shell, wanted: Sequence[str]) -> list[str]:
    return absent_from(shell.run(LIST_INSTALLED).check().stdout, wanted)


def ensure_packages(shell: Shell, wanted: Sequence[str], say: Callable[[str], None]) -> None:
    """As the role `packages`, for a need that shows only in the middle of a step."""
    missing = missing_packages(shell, wanted)
    if missing:
        say(f"installing: {' '.join(missing)}")
        update, install = install_commands(missing)
        run_to_the_end(shell, update, 1800).check()
        refuse_upgrades(missing, lambda argv: shell.run(argv, timeout=600).check().stdout)
        run_to_the_end(shell, install, 1800).check()
