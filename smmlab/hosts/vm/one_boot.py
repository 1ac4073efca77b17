"""Ending a boot's extra kernel arguments when the guest reboots itself.

QEMU keeps its kernel's command line through a reset. So for that boot it exits in place of a
reset, and a shell on its machine then starts the VM as usual.
"""

import shlex
from collections.abc import Sequence

from smmlab.hosts.vm.placement import VmFolder

_PIPES = ("events.in", "events.out")
QEMU_OPTIONS = [
    "-no-reboot",
    *("-chardev", "pipe,id=events,path=events"),
    *("-mon", "chardev=events,mode=control"),
]
# A pipe that is opened both ways never blocks. grep ends when QEMU does, and a zombie has no `exe`.
_WATCH = """
exec 3<>events.out <events.out 3>&-
echo '{"execute": "qmp_capabilities"}' 1<>events.in
grep guest-reset || exit 0
for pid in $2; do
    while [ -e "/proc/$pid/exe" ]; do sleep 0.1; done
done
[ -p events.out ] && eval "$1"
"""
_DETACH = 'setsid --fork sh -c "$1" sh "$2" "$(cat $3)" </dev/null >reboot.log 2>&1'


def prepare(folder: VmFolder) -> None:
    folder.run(["mkfifo", "-m", "0600", *_PIPES]).check()


def run_on_reboot(
    folder: VmFolder, commands: Sequence[Sequence[str]], pid_files: Sequence[str]
) -> None:
    """The commands run once the guest has asked for a reset, and those processes have ended."""
    script = " && ".join(map(shlex.join, commands))
    folder.run(["sh", "-c", _DETACH, "sh", _WATCH, script, " ".join(pid_files)]).check()


def cancel(folder: VmFolder) -> None:
    folder.shell.run(["rm", "-f", "--", *(f"{folder.path}/{pipe}" for pipe in _PIPES)])
