"""Which letters of a PDF's page a viewer does not show.

Text that may be hidden is found cheaply, from its colour and from what lies over and under it. The page is then drawn
with that text and without it: a letter is hidden if that makes no difference to its pixels.
"""

import ctypes
from bisect import bisect
from collections.abc import Hashable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from seecite.readers.pages.pdf_content.frame import Frame
from seecite.readers.pages.pdf_content.glyphs import Glyphs, Printed, Style
from seecite.readers.pages.pdf_content.graphics import Bounds, Clips, Colour, Graphics, Patch, bounds_of, colour_of

_PIXELS_A_POINT = 1.5
_LONGEST_EDGE = 2400
_LEAST_CHANGE = 12
_LEAST_CONTRAST = 48
_MOST_PATCHES = 1000
_MOST_GROUPS = 6
_COPY_REACH = 5
_SMALLEST_TYPE = 1.5
_WHITE = (255, 255, 255, 255)
_UNPAINTED = "unpainted"
_COVERED = "covered"


def hidden_letters(page: pdfium.PdfPage, glyphs: Glyphs, words: Sequence[Printed], graphics: Graphics) -> set[int]:
    """Their indices. A scan's OCR layer is not drawn either, but stands for print that is, and so is not hidden."""
    doubtful = _doubtful(words, graphics)
    if not doubtful:
        return set()
    drawing = _Drawing(page, [word for group in doubtful.values() for word in group])
    unpainted = doubtful.pop(_UNPAINTED, [])
    groups = sorted(doubtful.items(), key=lambda entry: entry[0] != _COVERED)
    batches = [group for _, group in groups[:_MOST_GROUPS]] + [[w for _, group in groups[_MOST_GROUPS:] for w in group]]
    hidden: set[int] = set()
    for batch in filter(None, batches):
        hidden |= _without_effect(drawing, glyphs, batch, list(_objects_of(batch, glyphs).values()))
    unseen = [word for word in doubtful.get(_COVERED, []) if word.start in hidden]
    hidden.update(index for word in unpainted for index in range(word.start, word.end))
    # Some programs put the OCR layer beneath the scan. Beneath a smaller picture, text is only covered.
    whole_page = [image for image in graphics.images if _area(image) > page.get_width() * page.get_height() / 2]
    layer = _within(unpainted, graphics.images) + _within(unseen, whole_page)
    hidden -= {index for word in _over_print(drawing, layer) for index in range(word.start, word.end)}
    gone = [word for word in words if word.start in hidden]
    if copies := _copies(_objects_of(gone, glyphs), glyphs, graphics):
        hidden -= {i for word in gone for i in range(word.start, word.end)} - _without_effect(
            drawing, glyphs, gone, copies
        )
    return hidden


def is_ocr_layer(words: Sequence[Printed]) -> bool:
    """Whether the words that remain on a page are mostly not drawn."""
    sample = words[:: len(words) // 5 + 1]
    return 2 * sum(_paint(word.style) is None for word in sample) > len(sample)


def _doubtful(words: Sequence[Printed], graphics: Graphics) -> dict[Hashable, list[Printed]]:
    """Words by the reason to doubt them. Those with different reasons may lie on one another."""
    patches = sorted(sorted(graphics.patches, key=_area)[-_MOST_PATCHES:], key=lambda patch: patch.order)
    covered, grounds = _neighbours(words, patches, graphics)
    paints: dict[int, tuple[Colour | None, Hashable, list[Bounds]]] = {}
    clips = Clips()
    doubtful: dict[Hashable, list[Printed]] = {}
    for word, is_covered, ground in zip(words, covered, grounds, strict=True):
        for style in (word.style,) if word.style is word.last_style else (word.style, word.last_style):
            if style.key not in paints:
                paints[style.key] = (
                    _paint(style),
                    _layer(style) or graphics.groups.get(style.key),
                    clips.of(style.handle),
                )
            colour, group, regions = paints[style.key]
            if colour is None and style is word.style:
                reason: Hashable = _UNPAINTED
            elif is_covered:
                reason = (_COVERED, group) if isinstance(group, bytes) else _COVERED
            elif colour is None or _may_blend(colour, patches[ground] if ground >= 0 else None):
                reason = "faint"
            elif not group and not all(_holds(region, word) for region in regions):
                reason = "clipped"
            else:
                reason = "tiny" if style.size < _SMALLEST_TYPE else group
            if reason:
                doubtful.setdefault(reason, []).append(word)
                break
    return doubtful


def _neighbours(words: Sequence[Printed], patches: Sequence[Patch], graphics: Graphics) -> tuple[list[bool], list[int]]:
    """For each word, whether a patch is drawn over it, and which was the last to be drawn under it."""
    covered, grounds = np.zeros(len(words), bool), np.full(len(words), -1)
    if words and patches:
        left, bottom, right, top = np.array([word.bounds for word in words]).T
        orders = np.array([graphics.order.get(word.style.key, 0) for word in words])
        x, y, reach = (left + right) / 2, (bottom + top) / 2, np.minimum(right - left, top - bottom) / 3
        across, up = (right - left) / 2 - reach, (top - bottom) / 2 - reach
        for first in range(0, len(patches), 100):
            some = patches[first : first + 100]
            a, b, c, d = np.array([patch.bounds for patch in some]).T[:, :, None]
            later = np.array([patch.order for patch in some])[:, None] > orders
            covered |= (later & (a < x + across) & (x - across < c) & (b < y + up) & (y - up < d)).any(axis=0)
            under = ~later & (a < x) & (x < c) & (b < y) & (y < d)
            grounds = np.maximum(grounds, np.where(under, np.arange(first, first + len(some))[:, None], -1).max(axis=0))
    return covered.tolist(), grounds.tolist()


def _area(patch: Patch) -> float:
    left, bottom, right, top = patch.bounds
    return (right - left) * (top - bottom)


def _paint(style: Style) -> Colour | None:
    mode = raw.FPDFTextObj_GetTextRenderMode(style.handle)
    if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return None
    if mode != raw.FPDF_TEXTRENDERMODE_FILL and mode != raw.FPDF_TEXTRENDERMODE_FILL_STROKE:
        return (*_WHITE[:3], 1)  # An outline or a stencil: only drawing it will tell.
    colour = colour_of(style.handle)
    return colour if colour[3] or mode != raw.FPDF_TEXTRENDERMODE_FILL else None


def _layer(style: Style) -> bytes | None:
    """The name of the optional layer that it is in."""
    for index in range(raw.FPDFPageObj_CountMarks(style.handle)):
        mark = raw.FPDFPageObj_GetMark(style.handle, index)
        buffer, size = (raw.FPDF_WCHAR * 128)(), ctypes.c_ulong()
        raw.FPDFPageObjMark_GetName(mark, buffer, ctypes.sizeof(buffer), size)
        if buffer[:3] == [ord("O"), ord("C"), 0]:
            raw.FPDFPageObjMark_GetParamStringValue(mark, b"Name", buffer, ctypes.sizeof(buffer), size)
            return bytes(buffer)
    return None


def _may_blend(colour: Colour, ground: Patch | None) -> bool:
    if ground is None:
        return colour[3] < 64 or min(colour[:3]) > 255 - _LEAST_CONTRAST

    def resembles(other: Colour) -> bool:
        return max(abs(colour[0] - other[0]), abs(colour[1] - other[1]), abs(colour[2] - other[2])) < _LEAST_CONTRAST

    if colour[3] < 64 or (ground.colour and resembles(ground.colour)):
        return True
    return not ground.is_solid and resembles(_WHITE)


class _Drawing:
    """The part of a page that holds some words, as a viewer shows it."""

    def __init__(self, page: pdfium.PdfPage, words: Sequence[Printed]) -> None:
        self._page, self._frame = page, Frame(page)
        self._size = np.tile(page.get_size(), 2)
        places = self._frame.shown([word.bounds for word in words]).clip(0, 1) * self._size
        margin = 4 + self._size.max() / 500  # A few pixels, at any scale.
        self._corner = np.maximum(places[:, :2].min(axis=0) - margin, 0)
        self._end = np.minimum(places[:, 2:].max(axis=0) + margin, self._size[:2])
        self.scale = min(_PIXELS_A_POINT, _LONGEST_EDGE / float((self._end - self._corner).max()))
        self._shown: NDArray[np.int16] | None = None

    @property
    def shown(self) -> NDArray[np.int16]:
        if self._shown is None:
            self._shown = self._drawn()
        return self._shown

    def changes_without(self, handles: Sequence[Any]) -> NDArray[np.bool_]:
        before = self.shown
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, False)
        try:
            change = np.abs(self._drawn() - before) > _LEAST_CHANGE
        finally:
            for handle in handles:
                raw.FPDFPageObj_SetIsActive(handle, True)
        changed: NDArray[np.bool_] = change[..., 0] | change[..., 1] | change[..., 2]
        return changed

    def pixels(self, bounds: Sequence[Any], margin: int = 0) -> list[tuple[slice, slice]]:
        places = self._frame.shown(bounds) * np.ceil(self._size * self.scale) - np.tile(
            np.ceil(self._corner * self.scale), 2
        )
        starts, ends = np.floor(places[:, :2]) - margin, np.ceil(places[:, 2:]) + margin
        edges = np.hstack([starts, np.maximum(ends, starts + 1)]).clip(0, 1e6).astype(int).tolist()
        return [(slice(top, bottom), slice(left, right)) for left, top, right, bottom in edges]

    def _drawn(self) -> NDArray[np.int16]:
        (left, top), (right, bottom) = self._corner, self._size[:2] - self._end
        if (self._end - self._corner).min() * self.scale < 3:  # The page is a sliver.
            return np.zeros((1, 1, 3), np.int16)
        bitmap = self._page.render(scale=self.scale, crop=(left, bottom, right, top), may_draw_forms=False)
        return np.array(bitmap.to_numpy(), np.int16)


def _objects_of(words: Sequence[Printed], glyphs: Glyphs) -> dict[int, Any]:
    return {
        style.key: style.handle
        for word in words
        for style in ([word.style] if word.style is word.last_style else map(glyphs.style, range(word.start, word.end)))
    }


def _copies(objects: dict[int, Any], glyphs: Glyphs, graphics: Graphics) -> list[Any]:
    """Text that is drawn again in the same place, as over its own shadow, has its letters in the first copy only."""
    copies = []
    for key, handle in objects.items():
        own, at = bounds_of(handle), bisect(graphics.texts, graphics.order.get(key, 0), key=itemgetter(0))
        for _, other in graphics.texts[at : at + _COPY_REACH]:
            is_near = all(abs(a - b) < own[3] - own[1] for a, b in zip(own, bounds_of(other), strict=True))
            if is_near and glyphs.is_left_out(other):
                copies.append(other)
    return copies


def _without_effect(drawing: _Drawing, glyphs: Glyphs, words: Sequence[Printed], objects: Sequence[Any]) -> set[int]:
    """The letters of these words that look the same without those objects."""
    changed = drawing.changes_without(objects)
    hidden: set[int] = set()
    for word, place in zip(words, drawing.pixels([word.bounds for word in words]), strict=True):
        across = word.style.direction % 2
        own, letters = changed[place], range(word.start, word.end)
        if not own.any():
            hidden.update(letters)
        elif _has_gap(_middle(own, across).any(axis=across), word, drawing.scale):
            seen = [_middle(changed[place], across).any() for place in drawing.pixels(list(map(glyphs.ink, letters)))]
            # A thin letter may fall between the pixels, so it takes two in a row.
            for is_seen, group in groupby(zip(letters, seen, strict=True), itemgetter(1)):
                indices = [index for index, _ in group]
                hidden.update(indices if not is_seen and len(indices) >= min(2, len(letters)) else ())
    return hidden


def _middle[Pixels: NDArray[Any]](pixels: Pixels, axis: int) -> Pixels:
    """The middle half along one axis. The tails of letters may show beyond what covers them."""
    quarter = pixels.shape[axis] // 4
    return cast(Pixels, pixels.take(range(quarter, pixels.shape[axis] - quarter), axis))


def _has_gap(changed: NDArray[np.bool_], word: Printed, scale: float) -> bool:
    """Whether a stretch of a word as wide as a letter or two makes no difference."""
    width = max(round(0.8 * word.style.size * scale), 2)
    return width <= len(changed) and bytes(width) in changed.tobytes()


def _within(words: Sequence[Printed], images: Sequence[Patch]) -> list[Printed]:
    return [word for word in words if any(_holds(image.bounds, word) for image in images)]


def _holds(region: Bounds, word: Printed) -> bool:
    left, bottom, right, top = word.bounds
    return 2 * region[0] < left + right < 2 * region[2] and 2 * region[1] < bottom + top < 2 * region[3]


def _over_print(drawing: _Drawing, words: Sequence[Printed]) -> list[Printed]:
    """The words that lie on marks in a picture, if most of them lie on what looks like print on a plain ground."""
    if not words:
        return []
    grey = drawing.shown[..., 1]
    inked, plain = [], []
    for word, place in zip(words, drawing.pixels([word.bounds for word in words]), strict=True):
        own = grey[place]
        # Its middle only, or the edges of a black box would count as marks.
        rows, columns = (length // 5 if len(word.text) > 2 else 0 for length in own.shape)
        middle = own[rows : own.shape[0] - rows, columns : own.shape[1] - columns]
        if middle.size and int(middle.max()) - int(middle.min()) >= _LEAST_CONTRAST / 2:
            inked.append(word)
            if len(inked) % 8 == 1:
                plain.append(max((own > own.max() - 30).mean(), (own < own.min() + 30).mean()) > 0.3)
    return inked if 2 * len(inked) >= len(words) and 2 * sum(plain) >= len(plain) else []
