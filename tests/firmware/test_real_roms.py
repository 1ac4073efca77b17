"""smmlab.firmware.rom against cbfstool, ifdtool and nm, on the ROMs that we build."""

import re

import pytest

from smmlab.core.boards import find_board
from smmlab.core.places import cache_dir
from smmlab.core.process import run_program
from smmlab.firmware.coreboot import build_coreboot
from smmlab.firmware.microcode import fetch_microcode
from smmlab.firmware.rom.board_checks import MICROCODE_FILE, board_of
from smmlab.firmware.rom.gbe import mac_address
from smmlab.firmware.rom.image import MIB
from smmlab.firmware.rom.microcode import microcode_updates

X200_SIZES = [8, *(pytest.param(size, marks=pytest.mark.slow) for size in (4, 16))]


@pytest.mark.parametrize("board", ["q35", "x200", "t60"])
def test_files_are_those_that_cbfstool_finds(built, board):
    build = built(board)
    rows = [line.split("\t") for line in build.cbfstool("print", "-k").splitlines()[1:]]

    sizes = {name: len(file.stored) for name, file in build.image.files.items()}
    assert sizes == {row[0]: int(row[4], 16) for row in rows if row[0] != "(empty)"}
    assert board_of(build.image).name == board
    assert build.image.has_both_bootblocks == (board == "t60")
    build.cbfstool("extract", "-n", "smmlab", "-f", build.folder / "identity")
    identity = (build.folder / "identity").read_bytes()
    assert re.fullmatch(
        rb"build_id=[0-9a-f]{16}\nenclave_hash=[0-9a-f]{64}\nword_bits=(32|64)\n", identity
    )
    assert identity in build.image.data


def test_a_compressed_file_reads_as_cbfstool_extracts_it(built):
    build = built("t60")
    build.cbfstool("extract", "-n", "vbt.bin", "-f", build.folder / "vbt")

    assert build.image.files["vbt.bin"].lzma
    assert build.content("vbt.bin") == (build.folder / "vbt").read_bytes()


@pytest.mark.parametrize("size", X200_SIZES)
def test_the_x200s_layout_is_the_one_that_ifdtool_reads(built, size):
    build = built("x200", size)
    run_program(["ifdtool", "--layout", build.folder / "layout", build.rom])
    rows = re.findall(r"(\w+):(\w+) (\w+)", (build.folder / "layout").read_text())
    regions = {name: [int(first, 16), int(last, 16) + 1] for first, last, name in rows}
    # Newer ifdtool lists the disabled regions too, which end before they start.
    regions = {name: [start, end] for name, (start, end) in regions.items() if start < end}

    assert regions == {"fd": [0, 0x1000], "gbe": [0x1000, 0x3000], "bios": [0x3000, size * MIB]}
    regions["descriptor"] = regions.pop("fd")
    assert build.inspect()["regions"] == regions
    dump = run_program(["ifdtool", "--dump", build.rom])
    assert re.search(rf"Component 1 Density: +{size}MB", dump)
    assert mac_address(build.image.data) == "00:11:22:33:44:55"


def test_both_bootblocks_are_whole_and_point_at_the_files(built):
    build = built("t60")
    data = build.image.data
    assert data[-0x20000:-0x10000] == data[-0x10000:]
    assert data[int.from_bytes(data[-4:], "little", signed=True) :].startswith(b"ORBC")

    build.overwrite(-0x20000, b"\xe9" * 0x10000)
    assert not build.image.has_both_bootblocks


@pytest.mark.parametrize("board", ["x200", "t60"])
def test_the_handlers_size_is_the_linkers(built, board):
    build = built(board)
    symbols = run_program(["nm", build.folder / "smm.elf"])

    assert build.inspect()["handler_bytes"] == int(re.search(r"(\w+) . _eprogram", symbols)[1], 16)


@pytest.mark.parametrize("board", ["x200", "t60"])
def test_microcode_is_read_as_intel_names_it(built, board):
    files = sorted(fetch_microcode(find_board(board)).path.iterdir())

    assert built(board).content(MICROCODE_FILE) == b"".join(file.read_bytes() for file in files)
    for file in files:
        updates = microcode_updates(file.read_bytes())
        assert {(update.cpu, update.intact) for update in updates} == {(file.name, True)}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x200", "t60"])
def test_a_build_in_another_cache_gives_the_same_bytes(built, tmp_path, monkeypatch, name):
    first = built(name)
    other = tmp_path / "another cache" / "smmlab"
    other.mkdir(parents=True)
    for inputs in ("roots", "sources"):
        (other / inputs).symlink_to(cache_dir() / inputs)
    monkeypatch.setenv("XDG_CACHE_HOME", str(other.parent))

    second = build_coreboot(first.board, first.size_mib)

    assert second.built
    for product in ("coreboot.rom", "config", "smm.elf", "origin.json"):
        same = (second.path / product).read_bytes() == (first.folder / product).read_bytes()
        assert same, product
