"""Adding what OCR has read to the words that a PDF's page has of its own."""

from dataclasses import replace

import numpy as np

from seecite.core.source import Box, nested
from seecite.readers.pages.geometry import Line, Page, Word


def with_scan(page: Page, scan: Page) -> Page:
    """The one that has more words sets the layout."""
    scan = _without(scan, page)
    if len(scan.words) <= len(page.words):
        return replace(page, figures=[scan], unread=scan.unread)
    if scan.turns:
        return replace(scan, asides=[line for line in (*scan.asides, page.words, *page.asides) if line])
    across, down = scan.width / page.width, scan.height / page.height
    own = [
        w._replace(left=w.left * across, top=w.top * down, right=w.right * across, bottom=w.bottom * down)
        for w in page.words
    ]
    return replace(scan, words=scan.words + own, asides=scan.asides + page.asides)


def with_figure(page: Page, figure: Page, box: Box) -> Page:
    """`figure` was read from that part of the page."""

    def moved(line: Line) -> Line:
        return [word._replace(box=nested(word.box, box)) for word in line]

    figure = _without(replace(figure, words=moved(figure.words), asides=list(map(moved, figure.asides))), page)
    return replace(page, figures=[*page.figures, figure], unread=page.unread or figure.unread)


def _without(recognised: Page, page: Page) -> Page:
    """Less the words that the page has already."""
    lines = [line for part in (page, *page.figures) for line in (part.words, *part.asides)]
    boxes = np.array([word.box for line in lines for word in line]).reshape(-1, 4)

    def is_new(word: Word) -> bool:
        middle = np.reshape(word.box, (2, 2)).mean(axis=0)
        return not ((boxes[:, :2] - 0.002 <= middle) & (middle <= boxes[:, 2:] + 0.002)).all(axis=1).any()

    asides = [words for line in recognised.asides if (words := list(filter(is_new, line)))]
    return replace(recognised, words=list(filter(is_new, recognised.words)), asides=asides)
