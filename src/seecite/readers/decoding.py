"""Turning bytes into text, for every reader."""

import codecs
import re
import unicodedata
from contextlib import suppress

import chardet

from seecite.core.errors import UnreadableError

_WESTERN = "cp1252"
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
"""What browsers and mail programs take these names to mean."""
_HEAD_START = 0.02
"""Added to the score of the commonest legacy encoding, since a few accents tell the detector little."""
_FEW_ACCENTS = 40
_CLEAR_LEAD = 1.2
_GOOD_FOR_EACH_BAD = 10


def decode(content: bytes, declared: str | None = None) -> str:
    """Text with plain line ends and composed accents. Binary data is refused, as is an encoding in doubt."""
    text = content.decode(_encoding(content, _trusted(declared)), "replace").removeprefix("\ufeff")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _trusted(declared: str | None) -> str | None:
    """The encoding that a page or an email names, unless programs give that name to whatever they write."""
    with suppress(LookupError, ValueError):
        "a".encode(name := codecs.lookup(declared or "ascii").name)
        return None if name.startswith("utf") or name in ("ascii", "iso8859-1", _WESTERN) else _WIDER.get(name, name)
    return None


def _encoding(content: bytes, declared: str | None) -> str:
    guesses = chardet.detect_all(
        content,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    if not scores:
        raise UnreadableError("it holds binary data, not text")
    if (first := next(iter(scores))).startswith("utf"):
        return first
    if declared or content.isascii():
        return declared or first
    if _is_damaged_utf8(content):
        return "utf-8"
    if _WESTERN in scores and _has_few_accents(content):
        scores[_WESTERN] += _HEAD_START
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    rivals = (other for other in others if scores[other] * _CLEAR_LEAD >= scores[best])
    rival = next((other for other in rivals if not _agree(content, best, other)), None)
    if rival and not _agree(content, best, _WESTERN):
        raise UnreadableError(f"its encoding is in doubt, and may be {best} or {rival}; save it as UTF-8")
    return best


def _is_damaged_utf8(content: bytes) -> bool:
    """The detector rules UTF-8 out at the first bad byte, and would garble every other letter."""
    text = content.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good > _GOOD_FOR_EACH_BAD * (bad - 1)


def _has_few_accents(content: bytes) -> bool:
    """Whether the bytes beyond ASCII are few and scattered. Other alphabets make whole words of them."""
    return len(content.translate(None, bytes(range(128)))) < _FEW_ACCENTS and not re.search(rb"[\x80-\xff]{4}", content)


def _agree(content: bytes, encoding: str, other: str) -> bool:
    return content.decode(encoding, "replace") == content.decode(other, "replace")
