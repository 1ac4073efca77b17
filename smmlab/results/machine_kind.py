"""Whether a host is hardware, a guest of a hypervisor, or emulated in software.

The stored `emulated` is true for both kinds of VM, so that neither passes for hardware.
"""

import re
from typing import Literal

MachineKind = Literal["hardware", "virtual", "emulated"]
_EMULATOR = re.compile(r"(?<![a-z0-9])tcg(?![a-z])|emulat", re.IGNORECASE)
_QEMU = re.compile(r"(?<![a-z0-9])(q35|qemu)(?![a-z])", re.IGNORECASE)
_HYPERVISOR = re.compile(
    r"^vm\b|(?<![a-z0-9])(kvm|xen|hyper-v)(?![a-z])|virtual|vmware", re.IGNORECASE
)


def looks_like_vm(platform: str) -> bool:
    return any(pattern.search(platform) for pattern in (_EMULATOR, _QEMU, _HYPERVISOR))


def kind_of_vm(platform: str) -> MachineKind:
    is_guest = _HYPERVISOR.search(platform) and not _EMULATOR.search(platform)
    return "virtual" if is_guest else "emulated"


def with_kind(name: str, kind: MachineKind) -> str:
    return name if kind == "hardware" else f"{name} ({kind})"
