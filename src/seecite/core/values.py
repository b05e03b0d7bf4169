"""The typed value of a cell's text: a number with its unit, or a date."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import NamedTuple


class Notation(NamedTuple):
    """How a column writes its numbers and dates. None stands for what it does not show."""

    decimal_mark: str | None = None
    day_first: bool | None = None

    def or_else(self, other: Notation) -> Notation:
        return Notation(
            self.decimal_mark or other.decimal_mark, other.day_first if self.day_first is None else self.day_first
        )


class Value(NamedTuple):
    value: Decimal | date
    unit: str = ""
    """Such as "$", "kg" or "%". 12% is 12, with the unit "%"."""
    assumed: bool = False
    """Whether it would be another number with the other decimal mark, and nothing showed which is meant."""


UNKNOWN = Notation()
POINT = Notation(".")
LONGEST_VALUE = 60

_CODES = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|TRY|ZAR|NGN|KES|EGP|AED|"
    "SAR|ILS|SGD|HKD|TWD|KRW|THB|IDR|MYR|PHP|VND|PKR|ARS|CLP|COP"
)
_CURRENCY = rf"[A-Z]{{0,2}}\$|[£¥￥₠-₿฿]|(?:{_CODES})|(?:Rs|Rp|kr|Fr)\.?|zł|Kč|Ft|руб\.?|[円元원]"
_MEASURE = (
    r"[%‰]|°[CF]?|[kmµμ]?g|[kcmµμn]?m[²³23]?|m?[lL]|[kMG]?Wh?|[kKMGT]i?B|[kMG]?Hz|lbs?|oz|ft|mi|ms|h|hrs?|min|pcs|mph"
)
_SCALES = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    rf"(?P<sign>[-+(])? ?(?P<currency>{_CURRENCY})? ?(?P<inner_sign>[-+(])? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]--?)?(?:[eE](?P<exponent>[-+]\d\d?))?(?P<inner_close>\))?"
    r"(?:(?P<scale>[kKM]| ?(?:mn|bn|thousand|[mb]illion|trillion)|(?(currency)[mB]|(?!)))(?!\w))?"
    rf"(?P<unit> ?(?:{_CURRENCY}|{_MEASURE})(?:/\w{{1,8}})?| (?![ap]m$)[a-z]{{1,12}}(?:/\w{{1,8}})?| [AVNJK])?"
    r" ?(?P<close>[-)])?"
)
_DIGITS = {
    # In India all but the last three digits are grouped in twos.
    ".": re.compile(r"(0|(?!0)(\d+|\d{1,3}([,' ])\d{3}(\3\d{3})*|\d\d?(,\d\d)+,\d{3}))?(\.\d+)?"),
    ",": re.compile(r"(0|(?!0)(\d+|\d{1,3}([.' ])\d{3}(\3\d{3})*))?(,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_ASCII = str.maketrans("−–‐‑－’ʼ（）％．，٫٬\xa0\u202f\u2009", "-----''()%.,.,   ", "\u200e\u200f\u200b")
_FOOTNOTE = re.compile(r"(⁽[^⁾]{1,3}⁾|[†‡])+$")

_MONTH_NAMES = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
]
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_CLOCK = (
    r"(?:(?:T|,? )(?P<hour>\d\d?)(?P<clock>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[AaPp][Mm])?"
    r" ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[^\W\d]{3,10})\.?", r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(_WEEKDAY + form + _CLOCK)
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d|\d(?=\. ?\d{4}))\. ?" + _YEAR,
        r"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark)" + _YEAR,
        rf"{_DAY}[-/ ]?{_NAME}(?:[-/]|,? )?{_YEAR}",
        rf"{_NAME}[- ]{_DAY}(?:-|,? ){_YEAR}",
    )
]
_PLACEHOLDER = re.compile(
    r"(?i)|[$€£]? ?[-–—−.?*…]+ ?€?|n\.?/?a\.?|null|none|nil|nan|tb[acd]|unknown|\\N|#[A-Z/0]+[!?]?|#+"
)


def value_of(text: str, notation: Notation = UNKNOWN) -> Value | None:
    """None for words, for codes such as 007, and for a date such as 01/02/2024 whose order is not known."""
    if not (text := _tidy(text)):
        return None
    if found := _date_parts(text):
        readings = _dates(found)
        if len(set(readings.values())) == 1 and (notation.day_first is None or "first" not in found.re.groupindex):
            return Value(readings.popitem()[1])
        return Value(readings[notation.day_first]) if notation.day_first in readings else None
    return _number(text, notation.decimal_mark)


def notation_of(texts: Iterable[str]) -> Notation:
    """What some cells show of their notation. Where they contradict each other, they show nothing."""
    return agreed(map(notation_shown, set(texts)))


def agreed(notations: Iterable[Notation]) -> Notation:
    distinct = set(notations)
    marks = {notation.decimal_mark for notation in distinct} - {None}
    orders = {notation.day_first for notation in distinct} - {None}
    return Notation(marks.pop() if len(marks) == 1 else None, orders.pop() if len(orders) == 1 else None)


def notation_shown(text: str) -> Notation:
    """The only notation in which this text can be read, as far as there is just one."""
    if text.isdecimal() or not (text := _tidy(text)):
        return UNKNOWN
    if found := _date_parts(text):
        orders = list(_dates(found))
        return Notation(day_first=orders[0]) if len(orders) == 1 else UNKNOWN
    if found := _NUMBER.fullmatch(text):
        marks = [mark for mark, form in _DIGITS.items() if form.fullmatch(found["digits"])]
        return Notation(marks[0]) if len(marks) == 1 else UNKNOWN
    return UNKNOWN


def is_date(text: str) -> bool:
    """Whether it is a date in either order."""
    return bool((found := _date_parts(_tidy(text))) and _dates(found))


def is_placeholder(text: str) -> bool:
    """Whether it stands for no value, as an empty cell, "-", "n/a" and "#DIV/0!" do."""
    return bool(_PLACEHOLDER.fullmatch(text))


def _tidy(text: str) -> str:
    """Empty for text that cannot be a value."""
    if len(text) > LONGEST_VALUE or not any(map(str.isdecimal, text)):
        return ""
    return " ".join((text if text.isascii() else _FOOTNOTE.sub("", text).translate(_ASCII)).split()).rstrip("* ")


def _number(text: str, mark: str | None) -> Value | None:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    signs = "".join(filter(None, found.group("sign", "inner_sign", "inner_close", "close")))
    digits, unit = found["digits"], (found["currency"] or "") + (found["unit"] or "").strip()
    marks = [each for each, form in _DIGITS.items() if form.fullmatch(digits)]
    if signs not in ("", "+", "-", "()") or not marks:
        return None
    assumed = False
    if len(marks) == 1 or mark is None:
        assumed = len(marks) == 2 and ("." in digits or "," in digits)
        # A euro sign after the figure goes with a decimal comma, and a dollar or a pound before it with a point.
        mark = marks[-1] if text.endswith("€") or unit == "R$" else marks[0]
        assumed &= not (unit in ("$", "£", "₹", "¥") and "," in digits)
    number = Decimal(digits.translate(_TO_PLAIN[mark]))
    if power := int(found["exponent"] or 0) + _SCALES.get((found["scale"] or "").strip().lower(), 0):
        number = Decimal(f"{number.scaleb(power):f}")
    return Value(number.copy_negate() if signs in ("-", "()") and number else number, unit, assumed)


def _date_parts(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(text) for form in _DATES)), None) if len(text) > 5 else None


def _dates(found: re.Match[str]) -> dict[bool | None, date]:
    """The dates that it can be, by whether the day comes first."""
    year = int(found["year"])
    if len(found["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # As in POSIX.
    if "first" in found.re.groupindex:
        first, second = int(found["first"]), int(found["second"])
        orders = {True: (second, first), False: (first, second)}
    else:
        month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.get(found["month"].lower(), 0)
        orders = dict.fromkeys([True, False], (month, int(found["day"])))
    dates: dict[bool | None, date] = {}
    for day_first, (month, day) in orders.items():
        try:
            dates[day_first] = _with_clock(date(year, month, day), found)
        except ValueError, OverflowError:
            continue
    return dates


def _with_clock(day: date, found: re.Match[str]) -> date:
    """A time in a stated zone becomes UTC, so that times can be compared."""
    if not found["hour"]:
        return day
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    zone = (found["zone"] or "").replace("UTC", "Z")
    moment = datetime.combine(day, time.fromisoformat(f"{hour:02}{found['clock']}{zone}"))
    return moment.astimezone(UTC).replace(tzinfo=None) if zone else moment
