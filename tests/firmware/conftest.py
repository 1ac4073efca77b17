import pytest

from smmlab.core.boards import find_board
from smmlab.firmware.coreboot import build_coreboot
from tests.firmware.roms import copy_of


@pytest.fixture
def built(tmp_path):
    """A copy of a real build, which a test may damage. Each is compiled once, into the cache."""

    def build(name, size_mib=None):
        board = find_board(name)
        size_mib = size_mib or board.sizes_mib[0]
        return copy_of(build_coreboot(board, size_mib).path, tmp_path, board, size_mib)

    return build
