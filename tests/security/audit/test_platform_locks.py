"""The laptops' registers, on a made-up laptop: only the Q35's have met a running machine."""

import pytest

from smmlab.security.audit.platform_locks import read_locks
from tests.security.audit.laptop import T60, X200, Laptop


def lock(laptop, word):
    (found,) = [each for each in read_locks(laptop.audited())[0] if word in each.name]
    return found.holds, found.detail


@pytest.mark.parametrize(
    ("bridge", "start"),
    [
        (X200, 0xC0000000 - ((32 + 2 + 2) << 20)),
        (X200 | {0x52: 2}, 0xBFE00000),
        (T60, 0x87600000),
        (T60 | {0x54: 1}, 0x87E00000),
    ],
)
def test_tseg_lies_below_the_graphics_memory(bridge, start):
    said = f"2 MiB at {start:#x}, where every byte reads as 0xff"
    assert lock(Laptop(bridge), "hidden") == (True, said)
    assert read_locks(Laptop(bridge).audited())[1] == []


@pytest.mark.parametrize(
    ("laptop", "said"),
    [
        (Laptop(X200 | {0x9D: 0x0A}), "D_LCK is set? No: the GM45's SMRAMC is 0x0a"),
        (Laptop(X200 | {0x9E: 0x38}), "TSEG is off"),
        (Laptop(X200 | {0x9E: 0x3F}), "unknown code 3"),
        (Laptop(T60, tseg_fill=b"ab"), "reads as data"),
        (Laptop(T60, tseg_fill=None), "iomem=relaxed"),
    ],
)
def test_a_lock_that_the_labs_firmware_lacks_is_a_problem(laptop, said):
    (problem,) = read_locks(laptop.audited())[1]
    assert said in problem


@pytest.mark.parametrize("bridge", [X200, T60 | {0x9D: 0x0A}, {0: 0x12341022}])
def test_stock_firmware_is_only_read_and_never_blamed(bridge):
    laptop = Laptop(bridge, firmware="79ETE7WW (2.27 )")
    locks, problems = read_locks(laptop.audited())
    assert (len(locks), problems) == (7, [])
    ours = {argv[1] for argv in laptop.asked if "smmlab" in argv[0]}
    assert ours <= {"physical", "word", "msr"}
    assert lock(laptop, "resists")[0] is None
