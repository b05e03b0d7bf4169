"""Drawing an item, or a region of one."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.source import WHOLE, Box, padded
from seecite.readers import pdf, picture


def render(item: Item, box: Box | None, edge: int) -> Image.Image:
    """A region of a visual item, `edge` pixels along its longer side."""
    path, page, box = Path(item.source.path), item.source.page or 1, box or WHOLE
    try:
        if item.snapshot:
            whole = picture.plain(Image.open(io.BytesIO(item.snapshot)))
        elif path.suffix.lower() == ".pdf":
            return pdf.render(path, page, box, edge)
        else:
            whole = picture.load(path, page)
    except (UnreadableError, OSError) as error:
        raise UnreadableError(f"Cannot show {item.source}: {error}. Index it again.") from error
    left, top, right, bottom = (round(side) for side in _in_pixels(box, whole))
    return ImageOps.contain(whole.crop((left, top, max(right, left + 1), max(bottom, top + 1))), (edge, edge))


def inked(item: Item) -> Box | None:
    """The part of a page that is not blank margin."""
    page = render(item, None, 256).convert("L")
    if (ink := page.point(lambda grey: 255 * (grey < 225)).getbbox()) is None:
        return None
    return padded((ink[0] / page.width, ink[1] / page.height, ink[2] / page.width, ink[3] / page.height), 0.01)


def marked(page: Image.Image, box: Box) -> Image.Image:
    """A copy of the page with a region highlighted."""
    page = page.copy()
    ImageDraw.Draw(page, "RGBA").rounded_rectangle(
        _in_pixels(padded(box, 0.005), page), radius=6, fill=(255, 214, 0, 60), outline=(217, 72, 15), width=3
    )
    return page


def _in_pixels(box: Box, page: Image.Image) -> Box:
    return box[0] * page.width, box[1] * page.height, box[2] * page.width, box[3] * page.height
