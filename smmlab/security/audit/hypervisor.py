"""A VM's memory, from the machine that runs it. The guest takes no part, and no file is written."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.hosts.host import Host
from smmlab.hosts.vm.machine import existing_machine
from smmlab.hosts.vm.monitor import monitor_command, ram_start, read_reply
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder
from smmlab.hosts.vm.qemu import running_pid
from smmlab.security.audit.key_search import Piece
from smmlab.security.audit.probe import DUMP_SECONDS, portions, secret_output
from smmlab.security.audit.vantages import NotPermittedError, OutOfReachError

_HIGH_RAM = 1 << 32
# QEMU's Q35 keeps all RAM below 4 GiB, unless there is this much: then only 2 GiB.
_SPLIT_FROM, _SPLIT_AT = 0xB0000000, 0x80000000


def bus_spans(memory_bytes: int) -> list[range]:
    if memory_bytes < _SPLIT_FROM:
        return [range(memory_bytes)]
    return [range(_SPLIT_AT), range(_HIGH_RAM, _HIGH_RAM + memory_bytes - _SPLIT_AT)]


@dataclass(frozen=True)
class Hypervisor:
    vm_folder: VmFolder
    pid: int
    memory_bytes: int

    def bus(self) -> Iterator[Piece]:
        """Through QEMU's chipset, which hides TSEG."""
        for span in bus_spans(self.memory_bytes):
            yield from map(self.physical, portions(span))

    def physical(self, part: range) -> Piece:
        command = monitor_command("pmemsave", val=part.start, size=len(part), filename="@OUTPUT@")
        data, said = self._output_of(command)
        read_reply(said)
        return _whole("physical memory", part, data, said)

    def dram(self, span: range) -> Iterator[Piece]:
        """From QEMU's own memory, behind its chipset. Below 2 GiB an offset is an address."""
        start = ram_start(self.vm_folder)
        for part in portions(span):
            dd = ["dd", f"if=/proc/{self.pid}/mem", f"skip={start + part.start}", "bs=1M"]
            dd += [f"count={len(part)}", "iflag=skip_bytes,count_bytes", "status=none"]
            data, said = self._output_of(dd)
            if not data and re.search("Permission denied|not permitted", said):
                raise NotPermittedError(
                    "reading the VM's DRAM takes root, or the sysctl kernel.yama.ptrace_scope=0"
                )
            yield _whole("DRAM", part, data, said)

    def flash_is_read_only(self) -> bool:
        drives = read_reply(self.vm_folder.run(monitor_command("query-block")).stderr)
        chips = [drive for drive in drives if drive["device"].startswith("pflash")]
        return bool(chips) and all(chip["inserted"]["ro"] for chip in chips)

    def _output_of(self, argv: list[str]) -> tuple[bytes, str]:
        """Always through a pipe: QEMU could not open the socket that sshd may give a command."""
        carrier = "gzip -1" if self.vm_folder.is_remote else "cat"
        done = self.vm_folder.run(
            ["sh", "-c", f'"$@" | {carrier}', "sh", *argv], timeout=DUMP_SECONDS
        )
        output = secret_output(done)
        return gzip.decompress(output) if self.vm_folder.is_remote else output, done.stderr.strip()


@contextmanager
def open_hypervisor(host: Host) -> Iterator[Hypervisor]:
    if not host.is_vm:
        raise OutOfReachError("only a VM's memory can be read from outside")
    pid = running_pid(host.lab, host.name)
    if pid is None:
        raise LabError(f"the QEMU of {host.name} is not running")
    with open_vm_folder(host.lab, host.name) as vm_folder:
        if vm_folder.run(["socat", "-V"]).status != 0:
            raise LabError(f"{vm_folder.machine} lacks socat, which `smmlab up` installs")
        yield Hypervisor(vm_folder, pid, existing_machine(host.lab, host.name).memory_mib << 20)


def _whole(region: str, part: range, data: bytes, said: str) -> Piece:
    if len(data) != len(part):
        raise LabError(f"cannot read the VM's {region} at {part.start:#x}: {said[-300:]}")
    return Piece(region, part.start, data)
