"""The words of a PDF's page that can be read without OCR, as far as a viewer shows them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium

from seecite.readers.pages.geometry import Line, Page, Rect, Word
from seecite.readers.pages.layout.runs import runs_of
from seecite.readers.pages.pdf_content.annotations import Annotations, Entry
from seecite.readers.pages.pdf_content.frame import Frame
from seecite.readers.pages.pdf_content.glyphs import SLANTED, Glyphs, Printed
from seecite.readers.pages.pdf_content.graphics import Graphics
from seecite.readers.pages.pdf_content.visibility import hidden_letters, is_ocr_layer

_ASCENT = 0.8
_USUAL_SIZE = 10


def text_layer(page: pdfium.PdfPage, graphics: Graphics, annotations: Annotations) -> Page:
    frame, glyphs = Frame(page), Glyphs(page)
    printed = [] if glyphs.is_junk() else _on_page(glyphs.words(), frame)
    covers = replace(graphics, patches=graphics.patches + annotations.patches)
    if hidden := hidden_letters(page, glyphs, printed, covers):
        glyphs.hide(hidden)
        printed = _on_page(glyphs.words(), frame)
    directions = Counter(word.style.direction for word in printed if word.style.direction != SLANTED)
    main = max(directions, key=directions.__getitem__, default=page.get_rotation() // 90)
    words = _words([word for word in printed if word.style.direction == main], frame, main)
    size = median(word.bottom - word.top for word in words) if words and annotations.values else _USUAL_SIZE
    words += [word for value in annotations.values for word in _typed(value, frame, main, size)]
    notes = [list(_typed(note, frame, main, size)) for note in annotations.notes]
    rules = [Rect(*rule) for rule in frame.upright(graphics.rules, main).tolist()]
    return Page(
        words,
        *frame.size(main),
        rules,
        is_ocr_layer(printed),
        asides=[*_other_directions(printed, frame, main), *notes],
    )


def _on_page(words: list[Printed], frame: Frame) -> list[Printed]:
    boxes = frame.shown([word.bounds for word in words])
    shown = (boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < 1).all(axis=1)
    return [word for word, is_shown in zip(words, shown.tolist(), strict=True) if is_shown]


def _words(printed: Sequence[Printed], frame: Frame, direction: int) -> list[Word]:
    bounds, origin = [word.bounds for word in printed], frame.origin(direction)
    words = []
    for word, box, rect in zip(
        printed, frame.shown(bounds).tolist(), frame.upright(bounds, direction).tolist(), strict=True
    ):
        size = word.style.size
        top = word.baseline - origin - _ASCENT * size
        words.append(Word(word.text, tuple(box), rect[0], top, rect[2], top + size, word.style.bold))
    return words


def _other_directions(printed: Sequence[Printed], frame: Frame, main: int) -> Iterator[Line]:
    """Such as the name of a chart's axis, or a watermark."""
    for direction, group in groupby(printed, lambda word: word.style.direction):
        if direction != main:
            words = _words(list(group), frame, direction)
            lines = sorted(runs_of(words), key=lambda run: run.order)
            yield from [words] if direction == SLANTED else (run.words for run in lines)


def _typed(entry: Entry, frame: Frame, direction: int, size: float) -> Iterator[Word]:
    """A field's words, set along its first line."""
    box, (left, top, right, bottom) = (
        tuple(frame.shown([entry.bounds])[0].tolist()),
        frame.upright([entry.bounds], direction)[0].tolist(),
    )
    texts = [entry.text] if entry.text == "[ ]" else entry.text.split()
    width = min(size / 2 * len(entry.text), right - left) / len(texts)
    top += (min(bottom - top, 3 * size) - size) / 2 if bottom - top < 4 * size else size / 4
    for at, text in enumerate(texts):
        yield Word(text, box, left + at * width, top, left + (at + 1) * width, top + size, typed=True)
