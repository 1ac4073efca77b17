"""A QEMU guest that stands for a laptop: it boots from its disk, through the lab's Q35 ROM."""

import socket
import subprocess
import time
from contextlib import contextmanager

from smmlab.core.errors import HostLostError

DISKS = {
    "ahci": ["ide-hd,drive=disk,bus=ide.0"],
    "usb": ["ich9-usb-ehci1,id=usb", "usb-storage,drive=disk,bus=usb.0"],
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def booted(rom, disk, bus, port, shell, address="10.0.2.15"):
    """Yields once `shell` answers, and cuts the power afterwards."""
    console = disk.with_name(f"console-{bus}.log")
    network = f"user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{port}-{address}:22"
    argv = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none"]
    argv += ["-machine", "q35,smm=on", "-accel", "tcg", "-smp", "1", "-m", "1024"]
    # Without the flag, so that only the DMI shows what this is.
    argv += ["-cpu", "Penryn,-hypervisor", "-serial", f"file:{console}", "-netdev", network]
    argv += ["-drive", f"if=pflash,format=raw,readonly=on,file={rom}"]
    argv += ["-drive", f"if=none,id=disk,format=raw,cache=unsafe,file={disk}"]
    for device in ("e1000e,netdev=net,romfile=", *DISKS[bus]):
        argv += ["-device", device]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL) as qemu:
        try:
            wait_until_it_answers(shell, qemu, console)
            yield console
        finally:
            shell.close()
            qemu.terminate()


def wait_until_it_answers(shell, qemu, console):
    deadline = time.monotonic() + 1200
    while not _answers(shell):
        assert qemu.poll() is None
        assert time.monotonic() < deadline, console.read_text(errors="replace")[-3000:]
        time.sleep(3)


def _answers(shell):
    try:
        return shell.run(["true"]).status == 0
    except HostLostError:
        return False
