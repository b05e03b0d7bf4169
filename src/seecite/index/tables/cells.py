"""Reading a batch of one column's cells at once.

Cells with the same shape, such as "$1,111.11", are written alike, so a number's shape is parsed and not each number.
"""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from seecite.core.values import LONGEST_VALUE, Notation, is_date, is_placeholder, notation_shown, value_of

type Array = Any
"""One of Arrow's."""

READING = pa.struct(
    {"kind": pa.string(), "plain": pa.string(), "unit": pa.string(), "assumed": pa.bool_(), "mark": pa.string()}
)
"""What a cell is: "blank", "number", "date", "unordered date", "code" or "words". Arrow can cast `plain`."""

_WORDS = ("words", None, None, False, None)
_CODE = re.compile(r"0\d+|\+\d{8,}|\d{19,}")
_ONE_RUN_OF_DIGITS = re.compile(r"[^\d.,]*[0-9](?:[0-9.,'’\s]*[0-9])?[^\d.,]*")
_ISO_SHAPE = re.compile(r"1111-11-11(?:[ T]11:11(?::11(?:\.1{1,6})?)?)?")


def notations_in(texts: Array) -> Iterator[Notation]:
    """What these cells show of how their column is written."""
    shapes = _shapes(texts)
    for shape in shapes.dictionary.to_pylist():
        yield notation_shown(shape)
    # A date's shape does not show whether a part of it is over 12.
    dated = pc.match_substring_regex(texts, r"^\D{0,11}\d\d?[-/]\d\d?[-/]\d\d")
    days = pc.replace_substring_regex(texts.filter(dated), r"[T ]\d\d?:.*", "")
    yield from map(notation_shown, pc.unique(days).to_pylist())


def readings_of(texts: Array, notation: Notation) -> Array:
    """A `READING` of each cell."""
    shapes = _shapes(texts)
    by_shape = [_shape_reading(shape, notation) for shape in shapes.dictionary.to_pylist()]
    readings = pa.array(by_shape, READING).take(shapes.indices)
    kinds, signs, units, assumed, marks = readings.flatten()
    plain = signs
    for mark in pc.unique(marks.drop_null()).to_pylist():
        if mark == "-":
            own = pc.replace_substring(texts, "T", " ")
        else:
            digits = pc.replace_substring(pc.replace_substring_regex(texts, f"[^0-9{mark}]+", ""), ",", ".")
            own = pc.binary_join_element_wise(signs, digits, "")
        plain = pc.if_else(pc.equal(marks, mark).fill_null(False), own, plain)
    readings = pa.StructArray.from_arrays([kinds, plain, units, assumed, marks], fields=list(READING))
    unread = kinds.is_null()
    try:
        plain.filter(pc.equal(kinds, "date")).cast(pa.timestamp("us"))
    except pa.ArrowInvalid:  # One has a date's shape but is none, as with "0000-00-00".
        unread = pc.or_kleene(unread, pc.equal(kinds, "date"))
    if not pc.any(unread).as_py():
        return readings
    rest = pc.if_else(unread, texts, "").dictionary_encode()
    singly = pa.array([_reading(text, notation) for text in rest.dictionary.to_pylist()], READING)
    return pc.if_else(unread, singly.take(rest.indices), readings)


def _shapes(texts: Array) -> Array:
    """Each text with all its digits as ones but for a leading zero, as a dictionary array."""
    short = pc.if_else(pc.greater(pc.utf8_length(texts), LONGEST_VALUE), "words", texts)
    offsets, content = short.buffers()[1:]
    ones = pa.py_buffer(content.to_pybytes().translate(bytes.maketrans(b"023456789", b"1" * 9)))
    shapes = pa.Array.from_buffers(pa.string(), len(short), [None, offsets, ones], offset=short.offset)
    if pc.any(zero_first := pc.match_substring_regex(short, r"^\D*0")).as_py():
        shapes = pc.if_else(zero_first, pc.replace_substring(shapes, "1", "0", max_replacements=1), shapes)
    return shapes.dictionary_encode()


def _shape_reading(shape: str, notation: Notation) -> tuple[object, ...] | None:
    """For a number, its sign and its decimal mark in place of `plain`. None where the digits themselves matter."""
    if _ISO_SHAPE.fullmatch(shape):
        return "date", None, None, False, "-"
    reading = kind, plain, unit, assumed, _ = _reading(shape, notation)
    if kind in ("blank", "code") or not any(map(str.isdecimal, shape)):
        return reading
    if plain and kind == "number" and _ONE_RUN_OF_DIGITS.fullmatch(shape) and Decimal(plain):
        # With "_" for a mark, no character but the digits is kept.
        for mark in "_.,":
            if re.sub(f"[^0-9{mark}]", "", shape).replace(",", ".") == plain.lstrip("-"):
                return kind, "-" * plain.startswith("-"), unit, assumed, mark
    return None


def _reading(text: str, notation: Notation) -> tuple[str, str | None, str | None, bool, None]:
    if is_placeholder(text):
        return "blank", None, None, False, None
    if _CODE.fullmatch(text):
        return "code", None, None, False, None
    if not (found := value_of(text, notation)):
        return ("unordered date", None, None, False, None) if is_date(text) else _WORDS
    if isinstance(found.value, date):
        return "date", str(found.value), None, False, None
    return "number", f"{found.value:f}", found.unit or None, found.assumed, None
