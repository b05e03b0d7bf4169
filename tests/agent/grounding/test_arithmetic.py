from decimal import Decimal

import pytest

from seecite.agent.grounding.arithmetic import UnsoundError, calculate, spelled


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "1 / 0", "10 ** 10 ** 10", "10 ** 1000", "x + 1", "1 +", "'a' * 3", "round()", "77 + 1"],
)
def test_only_sound_arithmetic_is_worked_out(expression):
    with pytest.raises(UnsoundError):
        calculate(expression, [])


def test_arithmetic_is_decimal():
    assert spelled(calculate("0.1 + 0.2", [Decimal("0.1"), Decimal("-0.2")])) == "0.3"
    assert spelled(calculate("round(2.5)", [Decimal("2.5")])) == "3"
    assert spelled(calculate("1 / 3 / 1000", [])) == "0.0003333"
