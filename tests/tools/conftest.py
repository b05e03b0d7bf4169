from email.message import EmailMessage

import pytest
from reportlab.pdfgen.canvas import Canvas

HANDBOOK = """# Handbook

Welcome to the Café Zürich.

## Leave

Staff have 25 days of annual
leave a year.

### Carrying over

Five days carry over.

## Pay

Pay day is the 28th. See annual leave.
"""


def write_manual(path):
    """Three pages with bookmarks, of which one starts in mid-page."""
    canvas = Canvas(str(path))
    canvas.setTitle("Pump manual")
    canvas.setAuthor("Service desk")
    for lines in [
        ["#1 Setting up", "Bolt it down."],
        ["Then prime it.", "#2 Cleaning", "Rinse it."],
        ["#3 Faults", "Ring us."],
    ]:
        for number, line in enumerate(lines):
            canvas.setFont(*("Helvetica-Bold", 18) if line[0] == "#" else ("Helvetica", 11))
            canvas.drawString(
                72, 700 - 60 * number, line.lstrip("#") + " so that the pump can be used" * (line[0] != "#")
            )
            if line[0] == "#":
                canvas.bookmarkPage(line)
                canvas.addOutlineEntry(line[3:], line)
        canvas.showPage()
    canvas.save()


@pytest.fixture
def office(library, folder):
    (folder / "money").mkdir()
    (folder / "handbook.md").write_text(HANDBOOK, "utf-8")
    (folder / "money" / "costs.csv").write_text('Item,Cost\nRoof,"1,200.50"\nBoiler,(200.25)\nPaint,99\n')
    write_manual(folder / "manual.pdf")
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "Billing <billing@acme.test>", "Quote", "Mon, 3 Mar 2025 10:00 +0000"
    mail.set_content("The roof quote is attached.")
    mail.add_attachment("Part,Price\nSlate,40\nLead,60\n", subtype="csv", filename="parts.csv")
    (folder / "quote.eml").write_bytes(bytes(mail))
    assert not library.add(folder).failed
    return library
