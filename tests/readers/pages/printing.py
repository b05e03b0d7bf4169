"""Printing pages for tests, and looking at what was read from them."""

import pypdfium2 as pdfium
from PIL import Image
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas

from seecite.agent.grounding.quotes import occurrences
from seecite.core.blocks import FileInfo, Table
from seecite.core.source import padded
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from seecite.readers.pages.ocr import recognise
from seecite.readers.pixels import render

STYLES = getSampleStyleSheet()
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def words_at(item, phrase, turn=0):
    """Crop the phrase's box out of the page, and read the crop."""
    box = item.locate(occurrences(phrase, item.text)[0]).box
    crop = render(item, padded(box, 0.004), 400).rotate(turn, expand=True)
    canvas = Image.new("RGB", (600, 400), "white")
    canvas.paste(crop, (100, 100))
    return " ".join(word.text for line in recognise(canvas) for word in line)


def read(path, **options):
    """A file's items, and what is known of the whole."""
    results = list(format_of(path).reader.read(path, Options(**options)))
    info = next((result for result in results if isinstance(result, FileInfo)), FileInfo())
    return [result[0] for result in results if isinstance(result, tuple)], info


def pages_of(path):
    return read(path, words_only=True)[0]


def drawn(path, *pages, size=10):
    """Each page is a list of (x, y, text), drawn in that order."""
    canvas = Canvas(str(path))
    for page in pages:
        canvas.setFont("Helvetica", size)
        for x, y, text in page:
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return path


def typeset(path, *story, on_page=lambda canvas, document: None):
    platypus.SimpleDocTemplate(str(path)).build(list(story), onFirstPage=on_page, onLaterPages=on_page)
    return path


def text(words, style="Normal", **options):
    return platypus.Paragraph(words, STYLES[style], **options)


def scanned(path, skew=0.7):
    """The top of a PDF's first page, as a slightly crooked scan."""
    with pdfium.PdfDocument(path) as document:
        picture = document[0].render(scale=2, crop=(0, 560, 0, 0)).to_pil()
    picture.rotate(skew, Image.BICUBIC, fillcolor="white").save(scan := path.with_suffix(".png"))
    return scan


def tables_of(item):
    """Each table as rows of cells, with its header first."""
    tables = [block for block in item.blocks if isinstance(block, Table)]
    return [[table.header and list(table.header.cells), *(list(row.cells) for row in table.rows)] for table in tables]


def blocks_of(item):
    return [(block.kind, block.text) for block in item.blocks]
