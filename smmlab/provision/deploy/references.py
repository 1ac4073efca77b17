"""The key references through which a host's other programs find each mode's key."""

import base64

from smmlab.core.modes import CONFIG_DIR, Mode
from smmlab.hosts import deployed

_SEQUENCE, _INTEGER, _TEXT = 0x30, 0x02, 0x0C
_VERSION = b"\1"


def reference_file(mode: Mode) -> str:
    return f"{CONFIG_DIR}/references/{mode.name}.ref"


def reference_text(mode: Mode) -> str:
    """As `smmlab-ctl reference` prints it."""
    texts = (_der(_TEXT, each.encode()) for each in (mode.name, deployed.key_argument(mode)))
    body = base64.encodebytes(_der(_SEQUENCE, _der(_INTEGER, _VERSION) + b"".join(texts)))
    return f"-----BEGIN SMMLAB KEY-----\n{body.decode()}-----END SMMLAB KEY-----\n"


def _der(tag: int, content: bytes) -> bytes:
    size = [len(content)] if len(content) < 0x80 else [0x81, len(content)]
    return bytes([tag, *size]) + content
