"""Pages that a query names: "page 14", "the last slide", "Figure 3"."""

import re
from collections import Counter
from collections.abc import Mapping

from seecite.core.terms import terms

_ORDINALS = {"cover": 1, "front": 1, "title": 1, "first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_PAGE = re.compile(r"\b(?:pages?|slides?|pp?\.)\s*(\d{1,4}|[a-z]+\b)(?:\s*(-|–|to|and)\s*(\d{1,4}))?", re.I)
_ORDINAL_PAGE = re.compile(rf"\b({'|'.join(_ORDINALS)}|last|final)\s+(?:page|slide)\b", re.I)
_LABEL = re.compile(
    r"\b(fig(?=ure|\.| )|table|chart|exhibit|appendix)(?:ure|\.)?\s*(\d+(?:[.-]\d+)*|(?<=\s)(?-i:[A-Z]))\b", re.I
)
_LONGEST_RANGE = 10


def names_a_page(query: str) -> bool:
    return bool(_numbered(query) or _ORDINAL_PAGE.search(query) or _LABEL.search(query))


def references_in(query: str) -> list[str]:
    pages = [found[0] for found in _PAGE.finditer(query) if _numbered(found[0])]
    return pages + [found[0] for reference in (_ORDINAL_PAGE, _LABEL) for found in reference.finditer(query)]


def without_references(query: str) -> str:
    for reference in (_ORDINAL_PAGE, _PAGE, _LABEL):
        query = reference.sub("page", query)
    return query


def named_pages(query: str, texts: Mapping[int, str]) -> dict[int, float]:
    """The pages of one document that the query points at, each with how surely, from 0 to 1."""
    offset = printed_offset(texts)
    named: dict[int, float] = {}
    for number in _numbered(query):
        # Readers mostly mean the printed number, where it differs from the viewer's.
        named[number] = max(named.get(number, 0.0), 0.7)
        named[number + offset] = 1.0
    for word in _ORDINAL_PAGE.findall(query):
        named[_ORDINALS.get(word.lower(), max(texts, default=0))] = 1.0
    for kind, number in _LABEL.findall(query):
        caption = re.compile(rf"^{kind}(?:ure|\.)?\s*{re.escape(number)}(?![.-]?\w)(?!,| (?-i:[a-z]))", re.I | re.M)
        named |= {page: 1.0 for page, text in texts.items() if caption.search(text)}
    return {page: certainty for page, certainty in named.items() if page in texts}


def printed_offset(texts: Mapping[int, str]) -> int:
    """Physical less printed page number, if the numbers in headers and footers agree on one."""
    votes: Counter[int] = Counter()
    for page, text in texts.items():
        lines = text.split("\n")
        ends = (word for line in lines[:2] + lines[-2:] for word in line.split()[:1] + line.split()[-1:])
        votes.update({page - int(word) for word in ends if re.fullmatch("[0-9]{1,4}", word)})
    offset, count = votes.most_common(1)[0] if votes else (0, 0)
    return offset if count >= max(3, len(texts) / 3) else 0


def _numbered(query: str) -> list[int]:
    pages: list[int] = []
    for first, joiner, last in _PAGE.findall(query):
        number = "".join(terms(first))
        if number.isdecimal():
            start, end = int(number), int(last or number)
            pages += [start, end] if joiner.lower() == "and" else range(start, min(end, start + _LONGEST_RANGE) + 1)
    return pages
