"""Pages that a query names: "page 14", "the cover", "Figure 3", "Section 2.1", "the table of contents"."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from seecite.core.terms import terms

_ORDINALS = {"cover": 1, "front": 1, "title": 1, "first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_ROMAN = "I II III IV V VI VII VIII IX X XI XII".split()  # noqa: SIM905
_KINDS = r"fig(?=ure|\.| )|table|chart|exhibit|appendix|section|chapter|unit|part|algorithm"
_PAGE = re.compile(r"\b(?:pages?|slides?|pp?\.)\s*(\d{1,4}|[a-z]+\b)(?:\s*(-|–|to|and)\s*(\d{1,4}))?", re.I)
_ORDINAL_PAGE = re.compile(rf"\b({'|'.join(_ORDINALS)}|last|final)\s+(?:page|slide)\b|\bon the (cover)\b(?! of)", re.I)
_LABEL = re.compile(rf"\b({_KINDS})(?:ure|\.)?\s*(\d+(?:[.-]\d+)*|(?<=\s)(?-i:[IVX]+|[A-Z]))\b", re.I)
_ORDINAL_LABEL = re.compile(r"\b(first|second|third|fourth|fifth) (fig(?=ure)|table|chart|chapter)", re.I)
_CONTENTS = re.compile(r"\btable of contents?\b", re.I)
_CONTENTS_HEADING = re.compile(r"^(table of )?contents?$", re.I | re.M)
_OF_THE_WHOLE = re.compile(
    r"\b((title|authors?|presenter|date|publisher) of|who (wrote|published|presented)) (this|the) "
    r"(document|paper|report|slides?|deck|presentation|book)\b",
    re.I,
)
_LONGEST_RANGE = 10
_LISTED = 0.3
"""How surely a page is meant where the label stands among many others, as in a table of contents."""


def names_a_page(query: str) -> bool:
    others = (_ORDINAL_PAGE, _LABEL, _ORDINAL_LABEL, _CONTENTS, _OF_THE_WHOLE)
    return bool(_numbered(query) or any(reference.search(query) for reference in others))


def references_in(query: str) -> list[str]:
    pages = [found[0] for found in _PAGE.finditer(query) if _numbered(found[0])]
    return pages + [found[0] for reference in (_ORDINAL_PAGE, _LABEL) for found in reference.finditer(query)]


def without_references(query: str) -> str:
    for reference in (_ORDINAL_PAGE, _PAGE, _LABEL):
        query = reference.sub("page", query)
    return query


def named_pages(query: str, texts: Mapping[int, str]) -> dict[int, float]:
    """The pages of one document that the query points at, each with how surely, from 0 to 1."""
    named: dict[int, float] = {}
    for page, certainty in _pointers(query, texts):
        if page in texts:
            named[page] = max(certainty, named.get(page, 0.0))
    return named


def printed_offset(texts: Mapping[int, str]) -> int:
    """Physical less printed page number, if the numbers in headers and footers agree on one."""
    votes: Counter[int] = Counter()
    for page, text in texts.items():
        lines = text.split("\n")
        ends = (word for line in lines[:2] + lines[-2:] for word in line.split()[:1] + line.split()[-1:])
        votes.update({page - int(word) for word in ends if re.fullmatch("[0-9]{1,4}", word)})
    offset, count = votes.most_common(1)[0] if votes else (0, 0)
    return offset if count >= max(3, len(texts) / 3) else 0


def _pointers(query: str, texts: Mapping[int, str]) -> Iterator[tuple[int, float]]:
    offset = printed_offset(texts) if (numbers := _numbered(query)) else 0
    for number in numbers:
        # Readers mostly mean the printed number, where it differs from the viewer's.
        yield from ((number, 0.7), (number + offset, 1.0))
    for words in _ORDINAL_PAGE.findall(query):
        yield _ORDINALS.get("".join(words).lower(), max(texts, default=0)), 1.0
    counted = [(kind, str(_ORDINALS[word.lower()])) for word, kind in _ORDINAL_LABEL.findall(query)]
    for kind, number in _LABEL.findall(query) + counted:
        yield from _labelled(kind, number, texts)
    if _CONTENTS.search(query):
        yield from [(page, 1.0) for page in sorted(texts) if _CONTENTS_HEADING.search(texts[page])][:1]
    if _OF_THE_WHOLE.search(query):
        yield 1, 0.7


def _labelled(kind: str, number: str, texts: Mapping[int, str]) -> Iterator[tuple[int, float]]:
    """Pages where a line starts with the label, and does not go on as a sentence about it."""
    romans = {str(value): numeral for value, numeral in enumerate(_ROMAN, 1)}
    spelled = "|".join(map(re.escape, {number, romans.get(number, number)}))
    start = rf"^{kind}(?:ure|\.)?\s*"
    heading = rf"{start}(?:{spelled})(?![.-]?\w)(?!,|\)| (?-i:[a-z]))"
    if kind.lower() == "section":
        heading += rf"|^{re.escape(number)}\.? (?-i:[A-Z])[^\n.]{{2,60}}$"
    for page, text in texts.items():
        if re.search(heading, text, re.I | re.M):
            yield page, _LISTED if len(re.findall(rf"{start}\w", text, re.I | re.M)) > 4 else 1.0


def _numbered(query: str) -> list[int]:
    pages: list[int] = []
    for first, joiner, last in _PAGE.findall(query):
        number = "".join(terms(first))
        if number.isdecimal():
            start, end = int(number), int(last or number)
            pages += [start, end] if joiner.lower() == "and" else range(start, min(end, start + _LONGEST_RANGE) + 1)
    return pages
