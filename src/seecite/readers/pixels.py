"""Drawing an item, or a region of one."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.source import WHOLE, Box, padded
from seecite.readers import picture
from seecite.readers.buckets import on_disk
from seecite.readers.pages import pdf

_LARGEST_FRAME = 4096
_FEW_LINES = 0.06
"""As a share of a page's height."""


def render(item: Item, box: Box | None, edge: int) -> Image.Image:
    """A region of a visual item, `edge` pixels along its longer side."""
    page, box = item.source.page or 1, box or WHOLE
    try:
        path = Path() if item.snapshot else on_disk(item.source.path)
        if item.snapshot:
            whole = picture.load(io.BytesIO(item.snapshot))
        elif item.source.start is not None and item.source.end is not None:
            from seecite.readers.media.streams import frame_at

            whole = frame_at(path, (item.source.start + item.source.end) / 2, _LARGEST_FRAME)
        elif path.suffix.lower() == ".pdf":
            return pdf.render(path, page, box, edge)
        else:
            whole = picture.load(path, page)
    except (UnreadableError, OSError) as error:
        raise UnreadableError(f"Cannot show {item.source}: {error}. Index it again.") from error
    return ImageOps.contain(cropped(whole, box), (edge, edge))


def cropped(whole: Image.Image, box: Box) -> Image.Image:
    left, top, right, bottom = (round(side) for side in _in_pixels(box, whole))
    return whole.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def inked(item: Item) -> Box | None:
    """The part of a page that is not blank margin."""
    page = render(item, None, 256).convert("L")
    if (ink := page.point(lambda grey: 255 * (grey < 225)).getbbox()) is None:
        return None
    return padded((ink[0] / page.width, ink[1] / page.height, ink[2] / page.width, ink[3] / page.height), 0.01)


def marked(item: Item, box: Box | None, edge: int, crop: bool) -> Image.Image:
    """The item with a region highlighted: all of it, or only what lies around that region."""
    left, top, right, bottom = shown = _surroundings(item, box) if box and crop else WHOLE
    page = render(item, shown, edge)
    if box:
        x0, y0, x1, y1 = padded(box, 0.005)
        width, height = right - left, bottom - top
        inside = (x0 - left) / width, (y0 - top) / height, (x1 - left) / width, (y1 - top) / height
        ImageDraw.Draw(page, "RGBA").rounded_rectangle(
            _in_pixels(inside, page), radius=6, fill=(255, 214, 0, 60), outline=(217, 72, 15), width=3
        )
    return page


def _surroundings(item: Item, box: Box) -> Box:
    """A few lines of text are shown among whole lines, since words that are cut in half are hard to read past."""
    if item.word_boxes is None or box[3] - box[1] > _FEW_LINES:
        return padded(box, 0.08)
    left, top, right, bottom = padded(box, 0.04)
    beside = item.word_boxes[(item.word_boxes[:, 3] > top) & (item.word_boxes[:, 1] < bottom)]
    if not len(beside):
        return padded(box, 0.08)
    return padded((min(left, float(beside[:, 0].min())), top, max(right, float(beside[:, 2].max())), bottom), 0.015)


def _in_pixels(box: Box, page: Image.Image) -> Box:
    return box[0] * page.width, box[1] * page.height, box[2] * page.width, box[3] * page.height
