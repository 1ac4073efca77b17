import pytest

from smmlab.core.errors import LabError
from tests.provision.flash.in_process import build, vendor


def test_a_rom_is_not_blamed_when_the_laptop_ignores_its_socket(bench):
    laptop = bench.add("a", vendor())
    laptop.on_power_on = lambda: setattr(laptop, "power", "hung")
    with pytest.raises(LabError, match=r"new firmware may be good.*never have been turned on"):
        laptop.flash(build(1))
    assert (laptop.chip, laptop.record.broken) == (laptop.original, None)

    laptop.on_power_on = lambda: None
    laptop.flash(build(1))
    assert (laptop.chip, laptop.power) == (build(1), "up")
