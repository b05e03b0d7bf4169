"""The value that a form prints beside or under a label, such as an account number."""

from collections.abc import Iterator, Sequence

from seecite.agent.outcomes.premises import mentions
from seecite.agent.profiles.guided.methods.form_values import FormValue
from seecite.agent.understanding.question import Question
from seecite.core.blocks import Field, Table
from seecite.core.items import Item, Span
from seecite.core.terms import terms

_SPELLED_OUT = {"no": "number", "nr": "number", "num": "number", "ref": "reference", "tel": "phone"}
"""How forms shorten their labels."""
_LONGEST_LABEL = 5
_SURE = 0.95


def labelled_value(items: Sequence[Item], question: Question) -> FormValue | None:
    """The label must have all the words of the field that is asked for, and none that the question lacks."""
    asked, wanted = _in_full(question.text), _in_full(question.words("field"))
    found = {
        item[span]: FormValue(item, span, _SURE)
        for item in items
        for label, span in _pairs(item)
        if wanted and 0 < len(terms(label)) <= _LONGEST_LABEL and item[span].strip()
        if mentions(_in_full(label), wanted) and mentions(asked, _in_full(label))
    }
    return next(iter(found.values())) if len(found) == 1 else None


def _pairs(item: Item) -> Iterator[tuple[str, Span]]:
    for block in item.blocks:
        if isinstance(block, Field) and block.span:
            yield block.label.text, block.span
        elif isinstance(block, Table) and len(block.rows) == 1:
            yield from ((cell.column_header, cell.span) for cell in block.cells())
        elif isinstance(block, Table):
            # Labels that stand left of their values may be read as a table, with the first pair as its header.
            for row in filter(None, [block.header, *block.rows]):
                if len(cells := [(cell, item.text.find(cell, row.start)) for cell in row.cells if cell]) > 1:
                    (label, _), (value, start) = cells[-2:]
                    if any(map(str.isdecimal, value)) and not any(map(str.isdecimal, label)):
                        yield label, Span(start, start + len(value))


def _in_full(text: str) -> str:
    return " ".join(_SPELLED_OUT.get(word, word) for word in terms(text))
