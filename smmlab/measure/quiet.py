"""Quieting a machine for a run, and undoing it. The work is one command, quiet.sh."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.hosts.shell import Shell
from smmlab.measure.testbed import HostPaths

UNDO_FILES = "smmlab-quiet/*.undo"  # under /run


@contextmanager
def quieted(
    shell: Shell, paths: HostPaths, *, stop_timers: bool = True
) -> Iterator[dict[str, str]]:
    """Yields what was found and done, for the provenance. `shell` must be root."""
    try:
        done = quiet(shell, paths, stop_timers=stop_timers)
        yield done
    except BaseException:
        # The first cause is the one to report, and a host that is lost restores itself.
        with suppress(LabError):
            _run(shell, "stop", paths)
        raise
    if done:
        _run(shell, "stop", paths)


def quiet(shell: Shell, paths: HostPaths, *, stop_timers: bool = True) -> dict[str, str]:
    """Call it directly only for a machine that has rebooted inside `quieted`."""
    done = defaultdict(set)
    for line in _run(shell, "start", paths, "stop" if stop_timers else "keep").splitlines():
        name, _, value = line.partition(" ")
        done[name].add(value)
    return {name: " ".join(sorted(values)) for name, values in done.items()}


def unquiet(shell: Shell, paths: HostPaths) -> None:
    """Undoes what a run that was killed has left."""
    _run(shell, "stop", paths)


def _run(shell: Shell, action: str, paths: HostPaths, timers: str = "keep") -> str:
    script = Path(__file__).with_suffix(".sh").read_text()
    ran = shell.run(["sh", "-c", script, "quiet.sh", action, paths.sysfs, paths.run_dir, timers])
    if ran.status != 0:
        said = ran.stderr.strip()[-500:] or f"status {ran.status}"
        raise LabError(
            f"could not {action} quieting the machine ({said}). "
            "A reboot restores its governor and timers"
        )
    return ran.stdout
