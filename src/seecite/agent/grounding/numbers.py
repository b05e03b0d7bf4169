"""Finding the numbers in a source or an answer. What each one is worth is left to `core/values.py`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from seecite.core.blocks import Field, Table
from seecite.core.items import Item, Span
from seecite.core.terms import TERM, is_year, term
from seecite.core.values import UNKNOWN, Notation, notation_shown, value_of

_GROUP = r"['’\xa0\u202f\u2009]\d{3}(?!\d)"
_SPACED = r"\d{1,3}(?: \d{3})+(?!\d)"
# A year after a comma, as in "May 6,2020", is no decimal part.
_DIGITS = rf"(?:{_SPACED}|\d+|(?<![\w.])\.\d+)(?:(?!(?<!\b0),(?:19|20)\d\d\b)[.,]\d+|{_GROUP})*"
# A dash is a minus only where it does not join two things, as it does in "2019-2020" and "COVID-19".
_NUMBER = re.compile(rf"(?P<minus>(?<![\w)%-])[-−–][$€£]?)?(?P<digits>{_DIGITS})")
_OPENING = re.compile(r"(?:(?P<currency>[$€£] ?)|(?P<figure>[\d)] +))?(?P<bracket>\([$€£]? ?)\Z")
_CLOSING = re.compile(r"\)(?P<figure> +\(?[$€£]?\d)?")
_COMMA = Notation(",")


@dataclass(frozen=True)
class Number:
    """A number where it stands in a text."""

    value: Decimal
    span: Span
    label: str = ""
    """A cell's row and column, or a field's label."""
    also: tuple[Decimal, ...] = ()
    """What else it may be called: 1.2 for a cell that shows "1.2M", or its value with the other decimal mark."""
    is_unclear: bool = False
    """Whether nothing tells which decimal mark it has, as with "1.250" in a text that also has "3,50"."""


def numbers(text: str) -> list[Decimal]:
    """The values of the numbers in a question, an answer or a note."""
    return [number.value for number in (*in_digits(text), *_in_words(text))]


def in_digits(text: str, notation: Notation = UNKNOWN) -> list[Number]:
    """The numbers that running text gives in digits. "3 949.75" is one, but "1,2,3" and "01.02.2024" are three."""
    found: list[Number] = []
    for match in _NUMBER.finditer(text):
        # A leading zero marks a code in a cell, but not in "1:07.5".
        read, span = value_of(re.sub(r"^0+(?=\d)", "", match["digits"]), notation), Span(*match.span())
        if not (read and isinstance(read.value, Decimal)):
            found += _parts(text, Span(*match.span("digits")), notation)
        elif bracketed := _brackets_of_negative(text, span):
            found.append(Number(-read.value, bracketed))
        else:
            found.append(Number(-read.value if match["minus"] else read.value, span))
    return found


def printed_in(item: Item, within: Span | None = None) -> list[Number]:
    """The numbers of an item, or of a part of it. A cell or a field has its typed value."""
    return [number for number in _printed(item) if within is None or overlap(number.span, within)]


@lru_cache(maxsize=16)
def _printed(item: Item) -> list[Number]:
    typed, text = list(_typed(item)), item.text
    running = in_digits(text)
    has_commas = any(notation_shown(item[number.span]) == _COMMA for number in running)
    running = [number for number in running if not any(overlap(number.span, own.span) for own in typed)]
    # Outside a table, "18 265" may as well be two numbers.
    running += [part for number in running if " " in item[number.span] for part in _parts(text, number.span, UNKNOWN)]
    return [*typed, *(_among_commas(number, item) if has_commas else number for number in running), *_in_words(text)]


def values_in(item: Item, within: Span | None = None) -> list[Decimal]:
    """Every value that an item, or a part of it, can be said to state."""
    return [value for number in printed_in(item, within) for value in (number.value, *number.also)]


def overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _typed(item: Item) -> Iterator[Number]:
    for block in item.blocks:
        if isinstance(block, Table):
            notations = block.column_notations()
            for cell in block.cells():
                if cell.value and isinstance(cell.value.value, Decimal):
                    shown = tuple(number.value for number in in_digits(cell.text, notations[cell.column]))
                    yield Number(cell.value.value, cell.span, f"{cell.row_header} {cell.column_header}", shown)
        elif isinstance(block, Field) and block.span and (read := value_of(block.text)):
            # A field has no column to show its decimal mark, so a doubtful one is left to the text around it.
            shown = tuple(numbers(block.text))
            if isinstance(read.value, Decimal) and (read.value < 0 or not read.assumed):
                yield Number(read.value, block.span, block.label.text, shown)


def _brackets_of_negative(text: str, span: Span) -> Span | None:
    """The number with its brackets, if they make it negative. In "bikes (265)" and "12.3 (0.4)" they are an aside."""
    opening, closing = _OPENING.search(text, max(span.start - 16, 0), span.start), _CLOSING.match(text, span.end)
    if not (opening and closing) or is_year(digits := text[span.start : span.end]):
        return None
    whole = Span(opening.start("bracket"), span.end + 1)
    in_a_row = (opening["figure"] or closing["figure"]) and re.search(r"\d{3}\b", digits) and digits[0] != "0"
    return whole if opening["currency"] or in_a_row or text.strip(" .") == text[whole.start : whole.end] else None


def _parts(text: str, span: Span, notation: Notation) -> Iterator[Number]:
    """The numbers in a run of digits that is not one number, or need not be."""
    run = text[span.start : span.end]
    pieces = r"\S+" if " " in run else "[^,]+" if "," in run else r"\d+"
    for piece in re.compile(pieces).finditer(text, *span):
        if piece[0].isdecimal():
            yield Number(Decimal(piece[0]), Span(*piece.span()))
        else:
            for number in in_digits(piece[0], notation):
                yield replace(number, span=Span(piece.start() + number.span.start, piece.start() + number.span.end))


def _among_commas(number: Number, item: Item) -> Number:
    others = tuple(
        other.value for other in in_digits(item[number.span], _COMMA) if abs(other.value) != abs(number.value)
    )
    return replace(number, also=others, is_unclear=bool(others))


def _in_words(text: str) -> Iterator[Number]:
    for found in TERM.finditer(text):
        if not found["number"] and (spelled := term(found)).isdecimal():
            yield Number(Decimal(spelled), Span(*found.span()))
