"""SMRR on a made-up laptop, as QEMU's CPUs have none."""

import pytest

from smmlab.security.audit.platform_locks import read_locks
from tests.security.audit.laptop import X200, Laptop

HAS_SMRR = {0xFE: 0xD08}
GOOD = {"seen": True, "has_smrr": True, "base": 0xBDC00000, "mask": 0xFFE00800}
UNSET = GOOD | {"base": 0, "mask": 0}


def smrr(laptop):
    locks, problems = read_locks(laptop.audited())
    (lock,) = [each for each in locks if "SMRR" in each.name]
    return lock.holds, lock.detail, any("SMRR" in problem for problem in problems)


@pytest.mark.parametrize(
    ("cpus", "holds", "said"),
    [
        ([GOOD, GOOD], True, "CPU 1: 2 MiB at 0xbdc00000"),
        ([UNSET, GOOD], False, "CPU 0: not set"),
        ([GOOD, GOOD | {"mask": 0xFFF00800}], False, "CPU 1: 1 MiB at 0xbdc00000"),
        ([GOOD, UNSET | {"seen": False}], None, "CPU 1: not seen"),
        ([], None, "does not report"),
    ],
)
def test_every_cpus_smrr_must_cover_all_of_tseg(cpus, holds, said):
    found, detail, is_problem = smrr(Laptop(X200, msrs=HAS_SMRR, cpus=cpus))
    assert (found, is_problem) == (holds, not holds)
    assert said in detail


def test_only_a_cpu_that_is_known_to_have_none_is_excused():
    holds, detail, is_problem = smrr(Laptop(X200, msrs={0xFE: 0x508}))
    assert (holds, is_problem) == (None, False)
    assert "has no SMRR" in detail
    assert smrr(Laptop(X200, msrs={}))[::2] == (None, True)


@pytest.mark.parametrize(("model", "holds"), [(23, None), (42, True)])
def test_on_other_firmware_it_is_read_from_linux_where_the_cpu_allows(model, holds):
    msrs = HAS_SMRR | {0x1F2: GOOD["base"] | 6, 0x1F3: GOOD["mask"]}
    laptop = Laptop(X200, firmware="6DET72WW (3.22 )", msrs=msrs, model=model)
    assert smrr(laptop)[::2] == (holds, False)
    assert not any("smrr" in argv for argv in laptop.asked)
