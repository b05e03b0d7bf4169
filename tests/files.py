"""Writing the files that tests read."""

import base64
import io
from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from seecite.readers.kinds import format_of
from seecite.readers.options import Options

FILLER = "This line is here so that the page has a text layer of its own."


def items_in(path, passwords=()):
    return [read[0] for read in format_of(path).reader.read(path, Options(passwords)) if isinstance(read, tuple)]


def write_pdf_of_glyphs(path, drawn):
    """A line whose glyphs stand for any letters, with no need of a font that has them."""
    codes = {letter: 0x41 + number for number, letter in enumerate(dict.fromkeys(drawn))}
    table = " ".join(f"<{code:02x}> <{letter.encode('utf-16-be').hex()}>" for letter, code in codes.items())
    cmap = f"1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {table} endbfchar"
    line = bytes(codes[letter] for letter in drawn).hex()
    content = "".join(f"BT /F 14 Tf 72 {700 - 30 * row} Td <{line}> Tj ET " for row in range(3))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 4 0 R>>>>/Contents 5 0 R>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>",
        *(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream" for stream in (content, cmap)),
    ]
    write_pdf_objects(path, objects)


def write_pdf_objects(path, objects):
    """A PDF from the source of its objects, the first of which is its catalogue."""
    body = "".join(f"{number} 0 obj\n{entry}\nendobj\n" for number, entry in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")
    return path


def write_video(path, frames, sound=None, subtitles=None):
    """`frames` are (seconds, picture) pairs at any rate, `sound` is samples at 16 kHz, `subtitles` another file."""
    with av.open(path, "w") as container, ExitStack() as others:
        video = (
            container.add_stream("libx264", width=800, height=400, options={"preset": "ultrafast"}) if frames else None
        )
        audio = container.add_stream("alac", rate=16000, layout="mono") if sound is not None else None
        if subtitles:
            source = others.enter_context(av.open(subtitles))
            track = container.add_stream_from_template(source.streams.subtitles[0])
            lines = [packet for packet in source.demux() if packet.size]
        if video:
            video.cctx.time_base = Fraction(1, 1000)
            for seconds, picture in frames:
                frame = av.VideoFrame.from_image(picture)
                frame.pts, frame.time_base = round(seconds * 1000), Fraction(1, 1000)
                container.mux(video.encode(frame))
            container.mux(video.encode())
        if audio:
            frame = av.AudioFrame.from_ndarray(np.float32([sound]), "fltp", "mono")
            frame.sample_rate, frame.pts = 16000, 0
            container.mux([*audio.encode(frame), *audio.encode()])
        for packet in lines if subtitles else ():
            packet.stream = track
            container.mux(packet)
    return path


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


def lettered(text, mode="RGB", background="white", ink="black", size=56):
    picture = Image.new(mode, (800, 400), background)
    ImageDraw.Draw(picture).text((60, 60), text, font=ImageFont.load_default(size), fill=ink, spacing=size // 2)
    return picture


def data_url(colour):
    buffer = io.BytesIO()
    Image.new("RGB", (64, 64), colour).save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def write_scan(path, text, stamp=""):
    canvas = Canvas(str(path), pagesize=(600, 300))
    canvas.drawImage(ImageReader(lettered(text)), 0, 0, 600, 300)
    canvas.drawString(20, 20, stamp)
    canvas.save()
    return path
