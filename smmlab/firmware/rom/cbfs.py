"""The files in a coreboot image."""

import lzma
import struct
from dataclasses import dataclass

_MAGIC = b"LARCHIVE"
_HEADER = struct.Struct(">8sIIII")
_ALIGNMENT = 64
_COMPRESSION = struct.Struct(">IIII")
_COMPRESSION_TAG = 0x42435A4C
_LZMA = 1
_LARGEST_TEXT = 1 << 20
_LARGEST_FILE = 32 << 20
_LARGEST_DICTIONARY = 128 << 20


@dataclass(frozen=True)
class CbfsFile:
    offset: int  # of the data, in the image
    stored: bytes
    lzma: bool

    def content(self, limit: int = _LARGEST_FILE) -> bytes:
        """At most `limit` bytes, and none if the compressed data is damaged."""
        if not self.lzma:
            return self.stored[:limit]
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=_LARGEST_DICTIONARY)
        try:
            return decompressor.decompress(self.stored, limit)
        except lzma.LZMAError:
            return b""

    def text(self) -> str:
        return self.content(_LARGEST_TEXT).decode(errors="replace")


def cbfs_files(image: bytes) -> dict[str, CbfsFile]:
    """Found by their headers, so an image needs neither a flash map nor a master header."""
    files: dict[str, CbfsFile] = {}
    at = image.find(_MAGIC)
    while 0 <= at <= len(image) - _HEADER.size:
        _, size, _, attributes, data = _HEADER.unpack_from(image, at)
        end = at + data + size
        if at % _ALIGNMENT or not _HEADER.size <= (attributes or data) <= data or end > len(image):
            end = at + 1
        elif name := image[at + _HEADER.size : at + (attributes or data)].partition(b"\0")[0]:
            packed = bool(attributes) and _is_lzma(image[at + attributes : at + data])
            found = CbfsFile(at + data, image[at + data : end], packed)
            files.setdefault(name.decode(errors="replace"), found)
        at = image.find(_MAGIC, end)
    return files


def _is_lzma(attributes: bytes) -> bool:
    at = 0
    while at + _COMPRESSION.size <= len(attributes):
        tag, length, algorithm, _ = _COMPRESSION.unpack_from(attributes, at)
        if tag == _COMPRESSION_TAG:
            return bool(algorithm == _LZMA)
        at += max(length, 8)
    return False
