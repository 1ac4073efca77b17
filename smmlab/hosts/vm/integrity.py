"""Finding damage in the files that QEMU reads, which would otherwise pass for bad firmware."""

from collections.abc import Iterator
from pathlib import Path

from smmlab.core.stored_files import DamagedFileError
from smmlab.hosts.vm.machine import CHIP, CHIP_SIZE, KERNEL_DIGESTS, KERNEL_FILES, NEW_DISK_ADVICE
from smmlab.hosts.vm.placement import DISK, VmFolder
from smmlab.hosts.vm.tpm import TPM_STATE

_ADVICE = {
    CHIP: "Put it back, or delete it and run `smmlab up`, which flashes a new chip",
    TPM_STATE: (
        "Put it back. To give up the TPM and every key that it holds or has sealed, delete it and "
        "run `smmlab up` and `smmlab attest --enrol`"
    ),
}
_HEAD_BYTES = 2048
_SIZE_AND_HEAD = f'[ ! -e "$1" ] || {{ stat -L --format=%s "$1" && head -c {_HEAD_BYTES} "$1"; }}'
_SUPERBLOCK = 1024
_EXT4_MAGIC = b"\x53\xef"


def damaged_files(folder: VmFolder, *, has_tpm: bool) -> Iterator[DamagedFileError]:
    """An absent file is no damage: `up` makes it."""
    tpm_files = [TPM_STATE] if has_tpm else []
    for name in (CHIP, DISK, *KERNEL_FILES, *tpm_files):
        if cause := _cause(folder, name):
            advice = _ADVICE.get(name, NEW_DISK_ADVICE)
            where = f"It is on {folder.machine}. " if folder.is_remote else ""
            yield DamagedFileError(Path(folder.path, name), cause, where + advice)


def require_whole(folder: VmFolder, *, has_tpm: bool) -> None:
    for error in damaged_files(folder, has_tpm=has_tpm):
        raise error


def _cause(folder: VmFolder, name: str) -> str | None:
    found = folder.shell.run(["sh", "-c", _SIZE_AND_HEAD, "sh", f"{folder.path}/{name}"]).check()
    if not found.output:
        return None
    stated, _, head = found.output.partition(b"\n")
    size = int(stated)
    if size == 0:
        return "it is empty"
    if name in KERNEL_FILES:
        return None if _is_as_made(folder, name, head) else "it has changed since the lab made it"
    whole = _whole_size(name, head)
    if whole is None:
        return "its header is gone"
    if size < whole:
        return f"it is cut short, at {size:,} of {whole:,} bytes"
    return None


def _whole_size(name: str, head: bytes) -> int | None:
    if name == CHIP:  # whatever it holds can be flashed over
        return CHIP_SIZE
    if name == TPM_STATE:  # swtpm's header ends with the file's length
        return int.from_bytes(head[6:10]) or None
    superblock = head[_SUPERBLOCK:]
    if superblock[56:58] != _EXT4_MAGIC:
        return None
    blocks = int.from_bytes(superblock[4:8], "little")
    return blocks * (1024 << superblock[24])


def _is_as_made(folder: VmFolder, name: str, head: bytes) -> bool:
    """A VM that an older smmlab made has no digests."""
    listed = folder.run(["grep", "-asxE", f"[0-9a-f]{{64}}  {name}", KERNEL_DIGESTS]).output
    if not listed:
        return any(head)
    return folder.run(["sha256sum", "--check", "--status"], stdin=listed).status == 0
