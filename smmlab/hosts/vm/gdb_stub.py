"""QEMU's GDB stub, which can read the key. `python -m` joins it to standard input and output.

GDB starts that process in a session of its own. So it outlives whatever ends GDB or the command,
and then closes the stub.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from smmlab.core.files import locked
from smmlab.core.places import Lab
from smmlab.hosts.vm.monitor import ask_monitor
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder

GDB_SOCKET = "gdb.sock"
# With its checksum. It removes every breakpoint and watchpoint, and lets the guest run.
_DETACH = b"$D;1#b0"


def relay_command(lab: Lab, host: str) -> list[str]:
    return [sys.executable, "-P", "-m", __name__, str(lab.root), host]


def close_stub(folder: VmFolder) -> None:
    """Leaves the guest running, however GDB left it. The VM must be on the controller."""
    socket = Path(folder.path, GDB_SOCKET)
    # A connection stops the guest, so another process must not close the stub meanwhile.
    with locked(socket.with_name(".gdb.lock")):
        if socket.exists():
            # On a new connection: QEMU 7.2 follows a null pointer if it is detached twice on one.
            folder.run(["socat", "-t30", "-", f"UNIX-CONNECT:{GDB_SOCKET}"], stdin=_DETACH)
            ask_monitor(folder, "gdbserver none")
            socket.unlink(missing_ok=True)


def _relay(folder: VmFolder) -> None:
    os.chdir(folder.path)
    # The folder's own path may be too long for a socket's, or hold a comma. QEMU's umask lets
    # only its own user connect.
    socket = f"/proc/{os.getpid()}/cwd/{GDB_SOCKET}"
    close_stub(folder)
    try:
        said = ask_monitor(folder, f"gdbserver unix:{socket},server=on,wait=off")
        if not folder.has(GDB_SOCKET):
            sys.exit(f"QEMU did not open its GDB stub: {said.strip()}")
        subprocess.run(["socat", "-t0", "-", f"UNIX-CONNECT:{GDB_SOCKET}"])
    finally:
        close_stub(folder)


if __name__ == "__main__":
    # GDB sends it if closing takes five seconds. Children would inherit SIG_IGN.
    signal.signal(signal.SIGTERM, lambda *_: None)
    with open_vm_folder(Lab(Path(sys.argv[1])), sys.argv[2]) as vm_folder:
        _relay(vm_folder)
