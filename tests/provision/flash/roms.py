"""Small made-up images with the structure of real ones."""

import struct

MIB = 1 << 20
OWN_MAC = "00:1f:16:0a:0b:0c"
JUMP = b"\xe9\x00\x00".ljust(16, b"\xff")
OPTIONS = {"x200": "BOARD_LENOVO_X200", "t60": "BOARD_LENOVO_T60"}
UNTRIED_ENCLAVE = f"build_id={'0' * 16}\nenclave_hash={'0' * 64}\n".encode()


def gbe(mac):
    words = bytes.fromhex(mac.replace(":", "")).ljust(126, b"\x07")
    checksum = (0xBABA - sum(struct.unpack("<63H", words))) & 0xFFFF
    return (words + struct.pack("<H", checksum)).ljust(0x1000, b"\xff") * 2


def descriptor(mib, regions):
    header = bytearray(b"\xff" * 0x1000)
    header[:8] = struct.pack("<IBBBB", 0x0FF0A55A, 1, 0, 4, 3)
    header[0x10] = {4: 3, 8: 4, 16: 5}[mib]
    for index, name in enumerate(["descriptor", "bios", "me", "gbe", "platform"]):
        start, stop = regions.get(name, (0x1FFF000, 0x1000))
        struct.pack_into("<HH", header, 0x40 + 4 * index, start >> 12, (stop >> 12) - 1)
    return header


def assemble(size, pieces):
    image = bytearray(b"\xff" * size)
    for offset, data in {size - 16: JUMP, **pieces}.items():
        image[offset : offset + len(data)] = data
    return bytes(image)


def vendor(board="x200", mib=8, mac=OWN_MAC):
    size = mib * MIB
    pieces = {size - 0x8000: b"the vendor's own code" * 999}
    if board == "x200":
        at = size - 0x20A000
        regions = {"descriptor": (0, 0x1000), "me": (0x1000, at), "gbe": (at, at + 0x2000)}
        pieces |= {0: descriptor(mib, {**regions, "bios": (size - 2 * MIB, size)}), at: gbe(mac)}
    return assemble(size, pieces)


def coreboot(board="x200", mib=8, *, files=(), mac="00:11:22:33:44:55", pieces=(), gbe_at=0x1000):
    """`files` and `pieces` add to the image or, with None, take from it."""
    size = mib * MIB
    content = {f"fallback/{name}": b"code" * 999 for name in ("romstage", "ramstage", "payload")}
    content["cpu_microcode_blob.bin"] = b"microcode"
    content["config"] = f"CONFIG_{OPTIONS[board]}=y\n".encode()
    cbfs = b""
    for name, data in {**content, **dict(files)}.items():
        if data is not None:
            header = struct.pack(">8sIIII40s", b"LARCHIVE", len(data), 0x50, 0, 64, name.encode())
            cbfs += header + data + b"\xff" * (-len(data) % 64)
    parts = {0x10000: cbfs, size - 0x10010: JUMP}
    if board == "x200":
        regions = {"descriptor": (0, 0x1000), "gbe": (gbe_at, gbe_at + 0x2000)}
        layout = descriptor(mib, {**regions, "bios": (gbe_at + 0x2000, size)})
        parts |= {0: layout, gbe_at: gbe(mac)}
    return assemble(size, {at: data for at, data in {**parts, **dict(pieces)}.items() if data})
