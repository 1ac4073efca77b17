"""A VM's initrd with a first process that enrols its kernel. Root cannot reach that file."""

import gzip
import stat

from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.server import build_server
from smmlab.hosts.vm.placement import VmFolder

USUAL, ENROLLING = "initrd.img", "initrd-enrolling.img"
_FIRST_PROCESS = "smmlab-enrol"
KERNEL_ARGUMENT = f"rdinit=/{_FIRST_PROCESS}"


def enroller() -> bytes:
    return (build_server(PINNED_RELEASE).path / "initrd-init").read_bytes()


def write_enrolling_initrd(folder: VmFolder) -> None:
    """Linux unpacks one archive after another."""
    archive = _member(_FIRST_PROCESS, enroller()) + _member("TRAILER!!!", b"")
    join = f"cat {USUAL} - >{ENROLLING} && sync {ENROLLING}"
    folder.run(["sh", "-c", join], stdin=gzip.compress(archive, mtime=0)).check()


def _member(name: str, content: bytes) -> bytes:
    """In cpio's "newc" form, as a program that root owns."""
    numbers = (1, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
    head = f"070701{''.join(f'{each:08x}' for each in numbers)}{name}\0".encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (head, content))
