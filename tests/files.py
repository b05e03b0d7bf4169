"""Writing the files that tests read."""

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

FILLER = "This line is here so that the page has a text layer of its own."


def write_pdf(path, *pages, password=None, owner_password=None):
    """Each page is a string of lines; an empty one is a blank page."""
    locked = password or owner_password
    canvas = Canvas(str(path), encrypt=StandardEncryption(password or "", owner_password) if locked else None)
    for page in pages:
        for number, line in enumerate([*page.split("\n"), FILLER] if page else []):
            canvas.drawString(72, 760 - 40 * number, line)
        canvas.showPage()
    canvas.save()
    return path


def lettered(text, mode="RGB", background="white", ink="black"):
    picture = Image.new(mode, (800, 400), background)
    ImageDraw.Draw(picture).text((60, 60), text, font=ImageFont.load_default(56), fill=ink)
    return picture


def write_scan(path, text, stamp=""):
    canvas = Canvas(str(path), pagesize=(600, 300))
    canvas.drawImage(ImageReader(lettered(text)), 0, 0, 600, 300)
    canvas.drawString(20, 20, stamp)
    canvas.save()
    return path
