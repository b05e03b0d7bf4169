"""Showing a workbook's numbers as Excel does."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS
from xlfmt import format_value

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general', re.IGNORECASE)
_CODE = re.compile(r'^0{2,}$|[0#](\\?[-) ]|"[-) ]+")+[0#](?!.*/)')
"""Such as a postcode or a telephone number."""
# These differ from one computer to the next, so dates take the form that is clear everywhere.
_LOCAL_FORMATS = dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd") | {
    22: "yyyy-mm-dd h:mm",
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
}


class Shown(NamedTuple):
    """A cell's text, with the value behind it as `Row.exact` has it."""

    text: str
    exact: str = ""


def format_code(number: int, own: Mapping[int, str]) -> str:
    """The number format that a style refers to, which is one of the workbook's own or a built-in one."""
    return own.get(number) or _LOCAL_FORMATS.get(number) or str(BUILTIN_FORMATS.get(number, "General"))


@lru_cache(maxsize=20_000, typed=True)
def shown(value: float | str | bool, code: str, from_1904: bool = False) -> Shown:
    kind = _kind(code)
    if isinstance(value, bool):
        return Shown(str(value).upper())
    if isinstance(value, str):
        return Shown(str(format_value(value, code)) if ";" in code else value)
    if not math.isfinite(value):
        return Shown("#NUM!")
    # Excel keeps 15 digits. What a float has beyond them is noise.
    number = Decimal(f"{value:.15g}")
    if kind == "general":
        return with_exact(plain := f"{number:f}" if abs(number.adjusted()) < 20 else f"{number:E}", plain)
    try:
        text = str(format_value(number, code, from_1904)).strip()
    except ArithmeticError, ValueError:  # The number is out of the format's range.
        return shown(value, "General")
    match kind:
        case "date":
            return with_exact(text, _moment(value, from_1904))
        case "duration":
            return Shown(text, hours(value * 24))
        case "percent":
            return with_exact(text, f"{(number * 100).normalize():f}")
        case "number" if text:
            return with_exact(text, f"{number:f}")
    return Shown(text)


def with_exact(text: str, exact: str) -> Shown:
    """Without the exact value where the text is the same and can be read in only one way, as 1.250 cannot."""
    return Shown(text) if text == exact and text[-4:-3] != "." else Shown(text, exact)


def hours(count: float) -> str:
    return f"{Decimal(f'{count:.12g}'):f} h"


@lru_cache(maxsize=1000)
def _kind(code: str) -> Literal["general", "date", "duration", "time", "percent", "code", "number"]:
    if code.lower() in ("general", "@", ""):
        return "general"
    bare = _LITERALS.sub("", code).lower().replace("am/pm", "")
    if "[" in bare:
        return "duration"
    if re.search("[hs]", bare) and not re.search("[dy]", bare):
        return "time"
    if re.search("[dmy]", bare):
        return "date"
    return "percent" if "%" in bare else "code" if _CODE.search(code) else "number"


def _moment(days: float, from_1904: bool) -> str:
    # Excel counts a 29 February 1900 that never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (days < 60))
    with suppress(OverflowError):
        return str(start + timedelta(seconds=round(days * 86400))).removesuffix(" 00:00:00")
    return ""
