"""A PDF page's letters, gathered into words that know where and how they are printed."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from seecite.readers.pages.layout.runs import RIGHT_TO_LEFT, superscript
from seecite.readers.pages.pdf_content.graphics import Bounds, address

SLANTED = 4
"""The direction of text that runs along neither axis. The others count quarter turns anticlockwise."""

# PDFium joins the halves of a word that has a hyphen at a line's end, and marks the place.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi$|-medii|cmbx|sfbx")
# Word and its like set these in Wingdings, whose letters have no meaning of their own.
_DINGBATS = {"\uf0fc": "✓", "\uf0fb": "✗", "\uf0fe": "☑", "\uf0fd": "☒", "\uf078": "☒", "\uf0a8": "☐", "\uf06f": "☐"}


class Style(NamedTuple):
    """How one text object is set."""

    handle: Any
    key: int
    size: float
    direction: int
    bold: bool
    along: tuple[float, float]
    """The unit vector of its lines, which may be a little tilted."""


class Printed(NamedTuple):
    """A word, with the range of its letters."""

    text: str
    start: int
    end: int
    bounds: Bounds
    baseline: float
    """How far down the page it is, as seen in its own direction."""
    style: Style
    last_style: Style


class Glyphs:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._text_page = page.get_textpage()
        self._raw = layer = self._text_page.raw
        # Letter by letter, so that an offset in the text is also PDFium's index for that letter's box.
        codes = [raw.FPDFText_GetUnicode(layer, index) for index in range(self._text_page.count_chars())]
        self.text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
        self._styles: dict[int, Style] = {}
        self._bold_fonts: dict[int, bool] = {}
        self._rect, self._matrix, self._x, self._y = (
            raw.FS_RECTF(),
            raw.FS_MATRIX(),
            ctypes.c_double(),
            ctypes.c_double(),
        )

    def is_junk(self) -> bool:
        """Whether the fonts do not say which letters they draw."""
        step = max(len(self.text) // 200, 1)
        sample = [index for index in range(0, len(self.text), step) if not self.text[index].isspace()]
        unmapped = sum(
            raw.FPDFText_HasUnicodeMapError(self._raw, index) == 1
            or unicodedata.category(self.text[index]) in ("Cc", "Co", "Cn")
            or self.text[index] == "\ufffd"
            for index in sample
        )
        return bool(unmapped > 0.3 * len(sample))

    def hide(self, letters: set[int]) -> None:
        self.text = "".join([" " if index in letters else letter for index, letter in enumerate(self.text)])

    def words(self) -> list[Printed]:
        words: list[Printed] = []
        for found in _WORD.finditer(self.text):
            for piece in self._pieces(*found.span()):
                if words and (whole := self._rejoined(words[-1], piece)):
                    words[-1] = whole
                elif piece.text:
                    words.append(piece)
        return words

    def ink(self, index: int) -> Bounds:
        """The tight box around one letter."""
        bounds: Bounds = self._text_page.get_charbox(index)
        return bounds

    def is_left_out(self, handle: Any) -> bool:
        """Whether a text object has no letters here. PDFium passes over one that repeats another in the same place."""
        return bool(raw.FPDFTextObj_GetText(handle, self._raw, None, 0) <= 2)

    def style(self, index: int) -> Style:
        handle = raw.FPDFText_GetTextObject(self._raw, index)
        if (known := self._styles.get(key := address(handle))) is None:
            raw.FPDFText_GetMatrix(self._raw, index, matrix := self._matrix)
            nominal = raw.FPDFText_GetFontSize(self._raw, index)
            angle = math.atan2(matrix.b * nominal, matrix.a * nominal)
            turns, along = angle / (math.pi / 2), (math.cos(angle), math.sin(angle))
            direction = round(turns) % 4 if abs(turns - round(turns)) < 0.08 else SLANTED
            size = abs(nominal * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(matrix.a, matrix.b) or 1)
            known = self._styles[key] = Style(handle, key, size, direction, self._is_bold(handle), along)
        return known

    def _is_bold(self, handle: Any) -> bool:
        font = raw.FPDFTextObj_GetFont(handle)
        if (key := address(font)) not in self._bold_fonts:
            raw.FPDFFont_GetBaseFontName(font, name := ctypes.create_string_buffer(256), len(name))
            self._bold_fonts[key] = bool(_BOLD.search(name.value))
        return self._bold_fonts[key]

    def _pieces(self, start: int, end: int) -> Iterator[Printed]:
        """What stands between two spaces, cut where it changes level, as at a superscript."""
        first, last = self.style(start), self.style(end - 1)
        whole = self._printed(start, end, first, last)
        if first is last:
            yield whole
            return
        is_plain = first.size == last.size and self.text[start:end].rstrip(".,").isalpha()
        if is_plain and abs(self._baseline(end - 1, first) - whole.baseline) < first.size / 6:
            yield whole
            return
        level = whole.baseline
        for index in range(start + 1, end):
            if abs((own := self._baseline(index, first)) - level) > first.size / 6:
                yield self._printed(start, index, self.style(start), self.style(index - 1))
                start, level = index, own
        yield self._printed(start, end, self.style(start), last)

    def _printed(self, start: int, end: int, first: Style, last: Style) -> Printed:
        raw.FPDFText_GetLooseCharBox(self._raw, start, rect := self._rect)
        left, bottom, right, top = rect.left, rect.bottom, rect.right, rect.top
        height = right - left if first.direction % 2 else top - bottom
        if end - start > 1:
            raw.FPDFText_GetLooseCharBox(self._raw, end - 1, rect)
            left, bottom = min(left, rect.left), min(bottom, rect.bottom)
            right, top = max(right, rect.right), max(top, rect.top)
        style = first
        if height > 4 * first.size or not first.size:  # A Type 3 font's size says little.
            style = first._replace(size=max(height, 0.1))
        elif first.direction == 0 and top - bottom > 1.8 * max(height, first.size) > right - left:
            style = first._replace(direction=3)  # Chinese or Japanese, set in upright lines.
            return Printed(self._spelling(start, end), start, end, (left, bottom, right, top), -left, style, last)
        baseline = self._baseline(start, first)
        return Printed(self._spelling(start, end), start, end, (left, bottom, right, top), baseline, style, last)

    def _baseline(self, index: int, style: Style) -> float:
        raw.FPDFText_GetCharOrigin(self._raw, index, self._x, self._y)
        return self._x.value * style.along[1] - self._y.value * style.along[0]

    def _rejoined(self, before: Printed, piece: Printed) -> Printed | None:
        """One word, if no space was printed between the two. PDFium takes a change of level for a new line."""
        between = self.text[before.end : piece.start]
        size, own = before.style.size, piece.style.size
        if between == " " and own >= 0.9 * size:
            return None
        if between not in ("", " ", "\r\n") or before.style.direction != piece.style.direction or not piece.text:
            return None
        a, b, axis = before.bounds, piece.bounds, piece.style.direction % 2
        gap, rise = max(b[axis] - a[axis + 2], a[axis] - b[axis + 2]), before.baseline - piece.baseline
        if between == " " and not raw.FPDFText_IsGenerated(self._raw, before.end):
            return None
        is_initial = len(before.text) == 1 and before.text.isupper() and size > 1.8 * own and abs(gap) < own / 2
        is_near = abs(rise) < 0.7 * max(size, own) and -(0.2 * min(size, own) if between else size) < gap < (
            0.12 if between else 0.5
        ) * max(size, own)
        if not (is_initial or is_near or (not between and piece.style.direction == SLANTED)):
            return None
        first, second = before.text, piece.text
        if rise > size / 6 and own <= size:
            second = superscript(second)
        elif -rise > own / 6 and size < own:
            first = superscript(first)
        main = piece if is_initial or own > 1.1 * size else before
        bounds = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        return Printed(first + second, before.start, piece.end, bounds, main.baseline, main.style, piece.last_style)

    def _spelling(self, start: int, end: int) -> str:
        word = self.text[start:end]
        if word.isascii() and word.isprintable():
            return word
        if len(word) == 1 and "\uf000" <= word <= "\uf0ff":
            return _DINGBATS.get(word, "•")
        if RIGHT_TO_LEFT.search(word):
            word = self._with_ligatures_in_order(start, end)
        hyphen = {"\x02": "-", "\ufffe": "-", "\xad": "\xad"}.get(word[-1], "")
        whole = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        # Ligatures and Arabic's presentation forms become the letters that people type. "m²" stays as it is.
        typed = re.sub("[\ufb00-\ufdff\ufe70-\ufefc]+", lambda form: unicodedata.normalize("NFKC", form[0]), whole)
        letters = "".join(filter(str.isprintable, unicodedata.normalize("NFC", typed))).strip()
        return letters and letters + hyphen

    def _with_ligatures_in_order(self, start: int, end: int) -> str:
        """PDFium reverses a right-to-left line letter by letter, even where one glyph stands for several letters."""
        glyphs = ("".join(self.text[index] for index in own) for _, own in groupby(range(start, end), self.ink))
        # It spells a presentation form out afterwards, so those come in the right order.
        return "".join(
            g if re.fullmatch("ل[اأإآ]|ا?لله", g) or not RIGHT_TO_LEFT.search(g) else g[::-1] for g in glyphs
        )
