from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seecite.core.values import Notation, Value, is_placeholder, notation_of, value_of


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        ("3,000", "3000", ""),
        ("(1,250)", "-1250", ""),
        ("$ (1,250.50)", "-1250.5", "$"),
        ("(£40)", "-40", "£"),
        ("(3.5)%", "-3.5", "%"),
        ("1.250,00-", "-1250", ""),
        ("−7", "-7", ""),
        ("-$5", "-5", "$"),
        ("$-5", "-5", "$"),
        ("+0.5", "0.5", ""),
        (".5", "0.5", ""),
        ("0,125", "0.125", ""),
        ("3 949.75", "3949.75", ""),
        ("CHF 3’949.75", "3949.75", "CHF"),
        ("Fr. 12.–", "12", "Fr."),
        ("1\u202f234,5\xa0€", "1234.5", "€"),
        ("1.234.567", "1234567", ""),
        ("₹12,34,567.50", "1234567.5", "₹"),
        ("R$ 5", "5", "R$"),
        ("12,5 %", "12.5", "%"),
        ("5 kg", "5", "kg"),
        ("5 m", "5", "m"),
        ("80km/h", "80", "km/h"),
        ("$5m", "5000000", "$"),
        ("1.2 million", "1200000", ""),
        ("1.5E+03", "1500", ""),
        ("１２５０．５０", "1250.5", ""),
        ("1,250.5⁽¹⁾", "1250.5", ""),
        ("١٢٣", "123", ""),
    ],
)
def test_numbers_as_people_write_them(text, number, unit):
    assert value_of(text)[:2] == (Decimal(number), unit)


@pytest.mark.parametrize(
    "text",
    ["", "n/a", "007", "02134-0001", "2019-2020", "1,2,3", "(5", "-5-", "4B", "12 Main St", "10.0.0.1", "1.2.3", "3E5"],
)
def test_codes_and_words_stay_text(text):
    assert value_of(text) is None


@pytest.mark.parametrize(
    "text",
    ["2024-03-31", "31/03/2024", "3/31/24", "31.03.2024", "31-Mar-24", "Sunday, March 31st, 2024", "31. März 2024"],
)
def test_dates_as_people_write_them(text):
    assert value_of(text) == Value(date(2024, 3, 31))


def test_a_time_of_day_is_kept_and_a_zone_becomes_utc():
    assert value_of("3/31/2024 12:05 AM").value == datetime(2024, 3, 31, 0, 5)
    assert value_of("2024-03-31T01:00:00+02:00").value == datetime(2024, 3, 30, 23)


def test_the_column_decides_what_one_cell_cannot():
    assert value_of("1.250", notation_of(["1.250", "3,5"])) == Value(Decimal(1250))
    assert value_of("1.250", notation_of(["1.250", "3.5"])) == Value(Decimal("1.25"))
    assert value_of("01/02/2024", notation_of(["13/02/2024"])).value == date(2024, 2, 1)
    assert value_of("01/02/2024", notation_of(["02/13/2024"])).value == date(2024, 1, 2)


def test_real_doubt_is_not_hidden():
    assert notation_of(["3,5", "3.5", "13/02/2024", "02/13/2024"]) == Notation()
    assert value_of("1.250") == Value(Decimal("1.25"), assumed=True)
    assert value_of("01/02/2024") is None
    assert value_of("02/02/2024").value == date(2024, 2, 2)


def test_placeholders():
    assert all(map(is_placeholder, ["", "-", "—", "N/A", "n.a.", "$ -", "#DIV/0!", "NULL"]))
    assert not any(map(is_placeholder, ["0", "No", "$", "#12"]))


@settings(derandomize=True, max_examples=100)
@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", " .", "'."]))
def test_a_sum_of_money_reads_back_in_every_notation(number, marks):
    assert value_of(f"{number:,.2f}".translate(str.maketrans(",.", marks))) == Value(number)


@settings(derandomize=True, max_examples=300)
@given(st.text("0123456789.,-/:() '%$eE+kM²٣", max_size=14))
def test_any_text_is_a_finite_value_or_none(text):
    found = value_of(text)
    assert found is None or isinstance(found.value, date) or found.value.is_finite()
