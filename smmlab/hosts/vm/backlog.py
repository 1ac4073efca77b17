"""How many clients can wait at a VM's forwarded ports."""

from contextlib import suppress
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware.build_root import root_name, run_in_root
from smmlab.firmware.cache import cached, content_key
from smmlab.hosts.vm.network import LOOPBACK, forwarded_ports
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder

BACKLOG = 1024
_LIBRARY = "backlog.so"
_SOURCE = Path(__file__).with_suffix(".c")


def backlog_launcher(folder: VmFolder) -> list[str]:
    """The words to put before QEMU's command. `read_backlog` tells whether they worked."""
    with suppress(LabError):  # offline and with no cache, the last boot's copy will do
        folder.run(["install", "/dev/stdin", _LIBRARY], stdin=build_library().read_bytes()).check()
    return ["env", f"LD_PRELOAD=./{_LIBRARY}"]


def build_library() -> Path:
    command = ["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", f"-DBACKLOG={BACKLOG}"]
    command += ["-o", f"/out/{_LIBRARY}", "/src/backlog.c"]

    def build(folder: Path, log: Path) -> None:
        run_in_root(command, sources={"backlog.c": _SOURCE}, out=folder, log=log)

    return cached("backlog", content_key(_SOURCE, command, root_name()), build).path / _LIBRARY


def read_backlog(lab: Lab, host: str) -> int | None:
    """The least among its ports, as the kernel has it. None if `ss` shows none of them."""
    ours = {f"{LOOPBACK}:{port}" for port in forwarded_ports(lab, host).values()}
    with open_vm_folder(lab, host) as folder:
        rows = map(str.split, folder.shell.run(["ss", "-Hltn"]).stdout.splitlines())
    return min((int(backlog) for _, _, backlog, local, *_ in rows if local in ours), default=None)
