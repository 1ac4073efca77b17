"""The SMI handler: a relocatable module, which ramstage carries and loads into SMRAM."""

import re
import struct
from dataclasses import dataclass, field

BINDING_MARKER = b"smmlab-mailslot\0"
_MODULE_START = re.compile(rb"\xfe\xf8\x01")  # the magic number, and version 1
_HEADER = struct.Struct("<4x6I36x")


@dataclass(frozen=True)
class Handler:
    program: bytes = field(repr=False)
    size: int  # in SMRAM, with its bss


def find_handler(ramstage: bytes) -> Handler | None:
    """The module that holds our glue. Ramstage is a module too, so the search skips its header."""
    markers = [found.start() for found in re.finditer(BINDING_MARKER, ramstage)][:16]
    for found in _MODULE_START.finditer(ramstage, 1, max(len(ramstage) - _HEADER.size, 0)):
        at = found.start()
        start, end, _, last, _, size = _HEADER.unpack_from(ramstage, at)
        plausible = _HEADER.size <= start < end <= last <= len(ramstage) - at
        if plausible and any(at + start <= marker < at + end for marker in markers):
            return Handler(ramstage[at + start : at + end], size)
    return None
