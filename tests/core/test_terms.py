from decimal import Decimal

import pytest

from seecite.core.terms import numbers


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("3,50 or -0,125 or €1.234,5 or 1.234.567.", "3.5 -0.125 1234.5 1234567"),
        ("1,250 or 1,234,567.80 or 12,34,567", "1250 1234567.8 1234567"),
        ("pages 1,2,3 or 4, 5 or May 6,2020", "1 2 3 4 5 6 2020"),
    ],
)
def test_a_comma_marks_decimals_or_thousands_or_a_list(written, read):
    assert numbers(written) == list(map(Decimal, read.split()))
