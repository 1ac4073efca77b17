"""The digests that coreboot's measured boot takes of an image."""

import hashlib
import struct

from smmlab.firmware.rom.image import Image

_MAP_START = b"__FMAP__\x01"
_MAP_HEADER = struct.Struct("<8s2xQI32sH")
_AREA = struct.Struct("<II32sH")
FILE_SYSTEM = "FMAP: COREBOOT"


def measurements(image: Image) -> dict[str, str]:
    """By their names in its log: each file as it is stored, the flash map, and all of CBFS."""
    if "TPM_MEASURED_BOOT" not in image.config:
        return {}
    parts = {"FMAP: FMAP": _area(image.data, b"FMAP"), FILE_SYSTEM: _area(image.data, b"COREBOOT")}
    parts |= {name: file.stored for name, file in image.files.items()}
    return {name: hashlib.sha256(content).hexdigest() for name, content in parts.items()}


def _area(data: bytes, wanted: bytes) -> bytes:
    start = data.index(_MAP_START)
    first, count = start + _MAP_HEADER.size, _MAP_HEADER.unpack_from(data, start)[-1]
    areas = _AREA.iter_unpack(data[first : first + count * _AREA.size])
    at, size = next((at, size) for at, size, name, _ in areas if name.rstrip(b"\0") == wanted)
    return data[at : at + size]
