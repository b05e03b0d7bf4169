import pytest

from seecite.core.terms import is_number, stems, terms


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("3,50 or -0,125 or €1.234,5 or 1.234.567.", "3.5 -0.125 1234.5 1234567"),
        ("1,250 or 1,234,567.80 or 12,34,567", "1250 1234567.8 1234567"),
        ("pages 1,2,3 or 4, 5 or May 6,2020", "1 2 3 4 5 6 2020"),
    ],
)
def test_a_comma_marks_decimals_or_thousands_or_a_list(written, read):
    assert list(filter(is_number, terms(written))) == read.split()


def test_stems_join_forms_of_a_word_and_leave_other_words_and_numbers_apart():
    assert stems("The bikes were sold, running") == stems("a bike sold runs")
    assert not stems("company contract 1,250.5") & stems("compare contrast 1250")
    assert stems("1,250.50 in 2024") == {"1250.5", "2024"}
