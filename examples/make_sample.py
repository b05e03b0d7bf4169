"""Draws the files in corpus/. The bike-share scheme and its figures are made up."""

import random
from pathlib import Path

import reportlab
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

SAMPLE = Path(__file__).parent / "corpus"
FONT = Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"
BLUE = "#1c5d99"


def report() -> None:
    styles = getSampleStyleSheet()
    story = [
        Paragraph("Harbour Bike Share: annual report 2025", styles["Title"]),
        Paragraph("The year in brief", styles["Heading2"]),
        Paragraph(
            "Harbour Bike Share rents bicycles from 64 stations in four districts. Riders made 412,000 trips "
            "in 2025, up from 355,000 in 2024. The average trip lasted 17 minutes. The busiest station was "
            "Ferry Terminal, where morning commuters often emptied every dock before eight.",
            styles["BodyText"],
        ),
        Paragraph("Trips by season, in thousands", styles["Heading2"]),
        seasons_chart(),
        PageBreak(),
        Paragraph("Fleet and costs", styles["Heading2"]),
        Paragraph(
            "We added 120 electric bikes in April. They are ridden twice as often as the standard bikes, "
            "and their batteries are swapped every night. Punctures were the most common repair.",
            styles["BodyText"],
        ),
        Spacer(0, 18),
        districts_table(),
    ]
    SimpleDocTemplate(str(SAMPLE / "annual-report.pdf"), pagesize=A4, invariant=True).build(story)


def seasons_chart() -> Drawing:
    chart = VerticalBarChart()
    chart.x, chart.y, chart.width, chart.height = 40, 25, 380, 190
    chart.data = [(58, 109, 151, 94)]
    chart.categoryAxis.categoryNames = ["Winter", "Spring", "Summer", "Autumn"]
    chart.valueAxis.valueMin, chart.valueAxis.valueMax, chart.valueAxis.valueStep = 0, 200, 50
    chart.bars[0].fillColor = colors.HexColor(BLUE)
    chart.barLabelFormat, chart.barLabels.nudge = "%d", 8
    return Drawing(440, 230, chart)


def districts_table() -> Table:
    rows = [
        ["District", "Stations", "Bikes", "Repair cost (EUR)"],
        ["Old Town", "22", "310", "41,300"],
        ["Docklands", "18", "265", "36,900"],
        ["University", "15", "240", "28,450"],
        ["Hillside", "9", "95", "12,100"],
    ]
    style = [
        ("BACKGROUND", (0, 0), (-1, 0), colors.HexColor(BLUE)),
        ("TEXTCOLOR", (0, 0), (-1, 0), colors.white),
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("GRID", (0, 0), (-1, -1), 0.5, colors.grey),
    ]
    return Table(rows, colWidths=105, style=style)


def scanned_notice() -> None:
    page = Image.new("L", (1240, 1754), 246)
    draw = ImageDraw.Draw(page)
    draw.text((130, 170), "Workshop lease: notice of renewal", font=ImageFont.truetype(FONT, 50), fill=25)
    body = (
        "The lease on the workshop at 8 Quay Road is renewed.\n"
        "The monthly rent is 2,350 euros.\n"
        "The lease ends on 30 June 2028.\n"
        "Either side may cancel with three months' notice."
    )
    draw.multiline_text((130, 310), body, font=ImageFont.truetype(FONT, 34), fill=35, spacing=26)
    dust = random.Random(0)
    draw.point([(dust.randrange(page.width), dust.randrange(page.height)) for _ in range(2500)], fill=150)
    scan = page.rotate(0.6, Image.Resampling.BICUBIC, fillcolor=246).filter(ImageFilter.GaussianBlur(0.7))
    scan.save(SAMPLE / "scanned-lease.pdf", resolution=150, quality=60)


def station_sign() -> None:
    sign = Image.new("RGB", (900, 640), "#f6d743")
    draw = ImageDraw.Draw(sign)
    rear, front, crank, saddle, stem = (310, 270), (590, 270), (430, 270), (390, 140), (550, 140)
    for x, y in (rear, front):
        draw.ellipse((x - 90, y - 90, x + 90, y + 90), outline="#222222", width=10)
    draw.line([rear, crank, stem, saddle, rear], fill="#c62828", width=12, joint="curve")
    draw.line([crank, (380, 110)], fill="#c62828", width=12)
    draw.line([front, (538, 100), (578, 90)], fill="#c62828", width=12, joint="curve")
    draw.line([(350, 108), (410, 108)], fill="#222222", width=16)
    draw.text((450, 450), "Day pass: 6 euros", font=ImageFont.truetype(FONT, 72), fill="#222222", anchor="mm")
    draw.text((450, 550), "Return to any station", font=ImageFont.truetype(FONT, 44), fill="#222222", anchor="mm")
    sign.save(SAMPLE / "station-sign.png", optimize=True)


if __name__ == "__main__":
    report()
    scanned_notice()
    station_sign()
