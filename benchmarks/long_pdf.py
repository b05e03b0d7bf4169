"""Index generated PDFs of 200 and 2,000 pages, and look for a fact on the last page of each.

python benchmarks/long_pdf.py
"""

import random
import tempfile
from pathlib import Path

from measure import cost_of_seecite
from reportlab.pdfgen.canvas import Canvas

from seecite import Library

WORDS = "the harbour ferry crew repaired seven old bicycles before dawn while northern tides carried timber to market"


def write_pdf(path: Path, pages: int) -> None:
    canvas, chance = Canvas(str(path)), random.Random(0)
    for page in range(1, pages + 1):
        for line in range(10):
            canvas.drawString(60, 780 - 20 * line, " ".join(chance.choices(WORDS.split(), k=10)))
        canvas.drawString(60, 500, "The lighthouse keeper is paid in lemons." if page == pages else f"Sheet {page}")
        canvas.showPage()
    canvas.save()


with tempfile.TemporaryDirectory() as folder:
    for pages in (200, 2000):
        pdf, library = Path(folder, f"{pages}.pdf"), Path(folder, f"{pages}.library")
        write_pdf(pdf, pages)
        cost = cost_of_seecite("index", pdf, "--library", library)
        print(f"{pages} pages: {cost}; found at {Library(library).search('How is the keeper paid?')[0].source}")
