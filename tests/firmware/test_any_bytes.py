"""A ROM may be a user's file or a failed read, so no bytes may crash a reader."""

import lzma
import struct

from hypothesis import given
from hypothesis import strategies as st

from smmlab.core.boards import all_boards
from smmlab.firmware.rom.board_checks import MICROCODE_FILE, faults
from smmlab.firmware.rom.cbfs import CbfsFile, cbfs_files
from smmlab.firmware.rom.descriptor import parse_descriptor
from smmlab.firmware.rom.gbe import mac_address
from smmlab.firmware.rom.handler import BINDING_MARKER, find_handler
from smmlab.firmware.rom.image import MIB, Image
from smmlab.firmware.rom.microcode import microcode_updates

SIGNATURE = struct.pack("<I", 0x0FF0A55A)
COMPRESSED = struct.pack(">IIII", 0x42435A4C, 16, 1, 0)
words = st.integers(0, 200) | st.sampled_from([1024, 2048]) | st.integers(0, 2**32 - 1)
noise = st.binary(max_size=200)


def packed(form, count):
    return st.tuples(*[words] * count).map(lambda values: struct.pack(form, *values))


def joined(*parts):
    return st.tuples(*parts).map(b"".join)


def cbfs_file(name, data, attributes=b""):
    start = 24 + 40 + len(attributes)
    header = struct.pack(">8sIIII", b"LARCHIVE", len(data), 0x50, 64 if attributes else 0, start)
    whole = header + name.encode().ljust(40, b"\0") + attributes + data
    return whole + b"\xff" * (-len(whole) % 64)


names = st.sampled_from(["config", "smmlab", "fallback/ramstage", MICROCODE_FILE])
sound_files = st.builds(cbfs_file, names, noise, noise | st.just(COMPRESSED))
wild_files = joined(st.just(b"LARCHIVE"), packed(">4I", 4), st.binary(min_size=104, max_size=104))
file_systems = st.lists(sound_files | wild_files, max_size=5).map(b"".join)
descriptors = joined(st.just(SIGNATURE), st.binary(min_size=4, max_size=124))


@given(noise | file_systems | descriptors)
def test_a_fragment_fits_no_board(data):
    image = Image(data)

    assert all(faults(image, board) for board in all_boards().values())
    assert mac_address(data) is None
    assert not image.has_both_bootblocks
    for file in image.files.values():
        assert data[file.offset : file.offset + len(file.stored)] == file.stored
        assert isinstance(file.text(), str)


@given(st.sampled_from(list(all_boards().values())), noise | descriptors, file_systems)
def test_noise_that_names_the_board_still_has_faults(board, start, files):
    named = cbfs_file("config", f"CONFIG_{board.coreboot_option}=y".encode())
    data = start.ljust(0x3000, b"\0") + named + cbfs_file("fallback/ramstage", b"") + files
    image = Image(data.ljust(min(board.sizes_mib) * MIB, b"\xff"))

    assert "has no payload" in faults(image, board)


@given(descriptors, st.binary(min_size=1, max_size=16))
def test_any_descriptor_gives_ordered_regions(start, filling):
    data = (start + filling * 0x2000)[:0x2000]

    assert all(region.start < region.stop for region in parse_descriptor(data).regions.values())
    assert len(mac_address(data) or "") in (0, 17)


@given(st.lists(joined(packed("<9I", 9), noise), max_size=3).map(b"".join), st.integers(0, 4096))
def test_noise_is_never_intact_microcode(blob, padding):
    assert not any(update.intact for update in microcode_updates(blob + b"\x5a" * padding))


@given(st.lists(joined(st.just(b"\xfe\xf8\x01\0"), packed("<6I", 6), noise)).map(b"".join))
def test_no_handler_is_found_without_the_marker(modules):
    assert find_handler(b"\0" + modules) is None
    handler = find_handler(b"\0" + modules + BINDING_MARKER + bytes(100))
    assert handler is None or handler.program in modules + BINDING_MARKER + bytes(100)


def test_a_compression_bomb_is_cut_short():
    bomb = lzma.compress(bytes(4 * MIB), lzma.FORMAT_ALONE, preset=0)

    assert len(CbfsFile(0, bomb, lzma=True).text()) == MIB
    assert CbfsFile(0, bomb[:1] + b"\xff" * 4 + bomb[5:], lzma=True).content() == b""


def test_a_chip_full_of_attributes_is_read_to_its_end():
    file = cbfs_file("config", b"x", attributes=bytes(8 * MIB) + COMPRESSED)

    assert cbfs_files(file)["config"].lzma
