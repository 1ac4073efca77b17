import pytest

from smmlab.core.errors import LabError
from smmlab.security.audit.key_search import Piece
from smmlab.security.audit.vantages.root import kernels_view


def view_of(data):
    return list(kernels_view(lambda span: [Piece("RAM", span.start, data)], [range(100)]))


def test_a_view_of_ram_without_the_kernel_proves_nothing():
    with pytest.raises(LabError, match="hides RAM"):
        view_of(bytes(100))


def test_what_a_true_view_leaves_out_is_counted():
    assert view_of(b"Linux version 6.1".ljust(60))[-1].unreadable_bytes == 40
