"""Running GDB on a VM, and leaving the VM as it was."""

import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from smmlab.core.errors import UsageError
from smmlab.core.packages import install_missing
from smmlab.core.places import Lab
from smmlab.hosts.vm.gdb_stub import close_stub
from smmlab.hosts.vm.placement import open_vm_folder, read_placement
from smmlab.hosts.vm.qemu import running_pid
from smmlab.workflows.debug.gdb_script import ENDS_WITH_PARENT, write_script
from smmlab.workflows.debug.handler import running_handler

# GDB must not outlive the lab's lock, even if this process is killed.
_GDB = (*ENDS_WITH_PARENT, "gdb", "--quiet")


def debug_vm(lab: Lab, host: str, arguments: Sequence[str], say: Callable[[str], None]) -> int:
    """Returns GDB's exit status. The caller holds the lab's lock and the VM's lease."""
    if running_pid(lab, host) is None:
        raise UsageError(f"{host} is off. `smmlab up --no-run` starts it")
    handler = running_handler(lab, host)
    install_missing(["debug"], lab.logs / "packages.log", say)
    with tempfile.TemporaryDirectory(prefix="smmlab-") as scratch:
        script = write_script(Path(scratch), lab, host, handler, say)
        before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is GDB's
        try:
            status = subprocess.run([*_GDB, f"--command={script}", *arguments]).returncode
        finally:
            with open_vm_folder(lab, host) as folder:
                close_stub(folder)
            signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status


def require_on_controller(lab: Lab, host: str) -> None:
    placed = read_placement(lab, host)
    if placed.ssh:
        raise UsageError(
            f"{host} runs on {placed.machine}, and GDB can attach only to a VM on the controller. "
            "With vm_host=localhost, `smmlab up --no-run` moves it here"
        )
