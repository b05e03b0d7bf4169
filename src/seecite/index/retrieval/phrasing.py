"""Which of a question's words say what to look for."""

import re

from seecite.core.terms import content_words

_SENTENCE_END = re.compile(r"(?<=\?)|(?<=\.)(?=\s+[A-Z])")
_ON_THE_REPLY = re.compile(r"\b(answer|format|round(ed)?|decimal|reply|respond)\b", re.I)
_ASKS = re.compile(r"\?|\b(wh(at|ich|o|en|ere|y)|how)\b|^\W*(list|name|give|tell|find|count|describe|explain)\b", re.I)


def without_instructions(query: str) -> str:
    """Less any later sentence on how to reply, such as "Round to two decimals"."""
    first, *later = _SENTENCE_END.split(query)
    return "".join([first, *(each for each in later if each.endswith("?") or not _ON_THE_REPLY.search(each))])


def is_description(query: str) -> bool:
    """As "a red door" is, and a question or a request is not."""
    return not _ASKS.search(query)


def keywords(query: str) -> str:
    """Less words such as "what", which are rare in documents and would count for much. "FY2020" also gives "2020"."""
    words = [word for word in query.split() if content_words(word) or word.isupper()] or query.split()
    return " ".join([*words, *re.findall(r"(?<=[A-Za-z])\d+(?![A-Za-z\d])", query)])
