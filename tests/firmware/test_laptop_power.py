"""What lets a laptop be turned on again, as far as its built ROM shows."""

import pytest

from smmlab.core.process import run_program


@pytest.mark.parametrize("board", ["x200", "t60"])
def test_a_laptop_starts_when_its_power_returns(built, board):
    assert built(board).image.config.get("POWER_STATE_ON_AFTER_FAILURE") == "y"


def test_the_x200s_handler_has_our_power_off_and_not_the_empty_one(built):
    symbols = run_program(["nm", built("x200").folder / "smm.elf"])
    assert " T mainboard_smi_sleep\n" in symbols
