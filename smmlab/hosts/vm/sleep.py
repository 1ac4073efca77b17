"""Suspending and waking a VM whose firmware has the sleep guard."""

import time
from collections.abc import Callable
from contextlib import suppress

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware.rom.image import SLEEP_GUARD
from smmlab.hosts.flashed import flashed_features
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.monitor import ask_monitor, monitor_command, read_reply
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder
from smmlab.hosts.vm.qemu import may_be_running

GUARD_RECORD = "sleep-guard.json"
# QEMU cannot tell s2idle from idling, so firmware-builds/glue/sleep_hook.c leaves this mark.
_PORT, _ASLEEP = "0xb3", "= 0x53"
_SECONDS, _POLL_SECONDS, _PRESS_AGAIN_SECONDS = 60, 0.02, 1
# The shell must answer first, and a suspend that fails is tried again.
_SUSPEND = "sleep 0.05; for _ in 1 2 3; do echo freeze >/sys/power/state && exit; done"


def is_asleep(lab: Lab, host: str) -> bool:
    with suppress(LabError):  # it is off, or whatever needs a damaged file reports it
        is_enrolled = (lab.host_state(host) / GUARD_RECORD).exists()
        if may_be_running(lab, host) and (
            is_enrolled or SLEEP_GUARD in flashed_features(lab, host)
        ):
            with open_vm_folder(lab, host) as folder:
                return _is_marked(folder)
    return False


def suspend(lab: Lab, host: str, shell: Session) -> None:
    detached = 'setsid --fork sh -c "$1" >/dev/null 2>&1'
    shell.run(["sh", "-c", detached, "sh", _SUSPEND], brief=True).check()
    with open_vm_folder(lab, host) as folder:
        if not _within(_SECONDS, lambda: _is_marked(folder)):
            raise LabError(f"{host} did not fall asleep within {_SECONDS} s. See its console's log")


def wake(lab: Lab, host: str) -> None:
    """By its power button. One that will not wake counts as hung from then on."""
    with open_vm_folder(lab, host) as folder:
        for _ in range(_SECONDS // _PRESS_AGAIN_SECONDS):
            read_reply(folder.run(monitor_command("system_powerdown")).stderr)
            if _within(_PRESS_AGAIN_SECONDS, lambda: not _is_marked(folder)):
                return
        ask_monitor(folder, f"o /b {_PORT} 0")
    raise LabError(f"{host} did not wake within {_SECONDS} s. `smmlab down` now cuts its power")


def _is_marked(folder: VmFolder) -> bool:
    return ask_monitor(folder, f"i /b {_PORT}").strip().endswith(_ASLEEP)


def _within(seconds: float, done: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
