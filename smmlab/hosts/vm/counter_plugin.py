"""The QEMU plugin that counts a VM's instructions: loading it, and switching it on and off."""

import struct
import time
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.places import ASSETS
from smmlab.firmware.build_root import make, root_name, run_in_root
from smmlab.firmware.cache import cached, content_key
from smmlab.hosts.vm.monitor import ram_start, tseg
from smmlab.hosts.vm.placement import VmFolder

OFF, EVERYTHING, BETWEEN_MARKS = range(3)
_SOURCE = ASSETS / "instruments" / "counter"
_PLUGIN = "counter.so"
_COUNTS = "counts.bin"
_REQUEST = struct.Struct("<3Q")
_MODES = struct.Struct("<16x2Q")
_SWITCH_SECONDS = 60


def build_plugin() -> Path:
    def build(folder: Path, log: Path) -> None:
        command = make("/src/counter", "BUILD=/out")
        run_in_root(command, sources={"counter": _SOURCE}, out=folder, log=log)

    return cached("counter", content_key(_SOURCE, root_name()), build).path / _PLUGIN


def install_plugin(folder: VmFolder) -> list[str]:
    """Returns QEMU's options for it, or raises why this machine's QEMU cannot count."""
    folder.run(["install", "/dev/stdin", _PLUGIN], stdin=build_plugin().read_bytes()).check()
    trial = ["qemu-system-x86_64", "-machine", "none", "-display", "none", "-monitor", "stdio"]
    tried = folder.run([*trial, *_options("counts.trial")], stdin=b"quit\n")
    folder.run(["rm", "-f", "counts.trial"])
    tried.check(f"the QEMU on {folder.machine} refuses the counter")
    return _options(_COUNTS)


def _options(counts: str) -> list[str]:
    return ["-plugin", f"./{_PLUGIN},counts={counts}"]


def forget_counts(folder: VmFolder) -> None:
    """Before QEMU starts, as the file shows that it has the plugin."""
    folder.run(["rm", "-f", _COUNTS]).check()


def is_loaded(folder: VmFolder) -> bool:
    """Whether the running QEMU has the plugin, built from these sources."""
    same = folder.run(["cmp", "--silent", "-", _PLUGIN], stdin=build_plugin().read_bytes())
    return same.status == 0 and folder.has(_COUNTS)


def read_counts(folder: VmFolder) -> bytes:
    return folder.run(["cat", _COUNTS], brief=True).check().output


def switch_counter(folder: VmFolder, mode: int) -> None:
    """Returns once QEMU has confirmed it, which it does when a CPU of the guest next wakes."""
    if (mode == OFF and not folder.has(_COUNTS)) or read_modes(folder) == (mode, mode):
        return
    request = _REQUEST.pack(0, 0, OFF)
    if mode != OFF:
        start, smram = ram_start(folder), tseg(folder)
        request = _REQUEST.pack(start + smram.start, start + smram.stop, mode)
    folder.run(["dd", f"of={_COUNTS}", "conv=notrunc"], stdin=request).check()
    deadline = time.monotonic() + _SWITCH_SECONDS
    while read_modes(folder) != (mode, mode):
        if time.monotonic() > deadline:
            raise LabError(
                f"QEMU did not switch its instruction counter in {_SWITCH_SECONDS} s. "
                "The guest has hung, or none of its CPUs is ever idle"
            )
        time.sleep(0.02)


def read_modes(folder: VmFolder) -> tuple[int, ...]:
    """The one that is wanted, and the one in force."""
    header = folder.run(["head", f"--bytes={_MODES.size}", _COUNTS], brief=True).check().output
    if len(header) != _MODES.size:
        raise LabError(f"{folder.path}/{_COUNTS} is damaged. Run `smmlab down`, then `smmlab up`")
    return _MODES.unpack(header)
