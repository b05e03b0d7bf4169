import pytest
from PIL import ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.files import FILLER, lettered, write_pdf_objects
from tests.readers.pages.printing import pages_of

SECRET = "BT /F 12 Tf 100 600 Td (secret sum) Tj ET"
BOX = "90 590 200 30 re f"


def words_shown(folder, content, page="", more=()):
    """The words of a page that has this content after a line of plain text."""
    stream = f"BT /F 12 Tf 100 700 Td (plain) Tj ET {content}"
    resources = "/Font<</F 4 0 R>>/Properties<</Off 6 0 R/On 7 0 R>>/ExtGState<</Clear<</ca 0>>/Half<</ca 0.4>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[6 0 R 7 0 R]/D<</OFF[6 0 R]>>>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<<{resources}/XObject<</X 8 0 R>>>>"
        f"/Contents 5 0 R{page}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/OCG/Name(Draft)>>",
        "<</Type/OCG/Name(Final)>>",
        f"<</Subtype/Form/BBox[0 0 595 842]/OC 6 0 R/Length {len(SECRET)}>>\nstream\n{SECRET}\nendstream",
        *more,
    ]
    return set(pages_of(write_pdf_objects(folder / "a.pdf", objects))[0].text.split()) - {"plain"}


@pytest.mark.parametrize(
    "content",
    [
        f"{SECRET} {BOX}",
        f"{BOX} {SECRET}",
        f"{SECRET} 1 g {BOX}",
        f"{SECRET} 20 w 90 604 m 300 604 l S",
        f"1 g {SECRET}",
        f"0.99 g {SECRET}",
        f"0 0 0.6 rg {BOX} {SECRET}",
        f"3 Tr {SECRET}",
        f"/Clear gs {SECRET}",
        f"/OC /Off BDC {SECRET} EMC",
        "/X Do",
        f"0 0 50 50 re W n {SECRET}",
    ],
)
@pytest.mark.parametrize("page", ["", "/Rotate 90/CropBox[20 300 500 800]"])
def test_text_that_is_not_shown_is_left_out(folder, content, page):
    assert words_shown(folder, content, page) == set()


@pytest.mark.parametrize(
    "content",
    [
        f"{BOX} 1 g {SECRET}",
        f"90 590 m 400 590 l 400 640 l 200 660 l 90 640 l 80 600 l f 1 g {SECRET}",
        f"{SECRET} /Half gs 1 1 0 rg {BOX}",
        f"0.8 g {SECRET}",
        f"1 g 1 Tr {SECRET}",
        f"/OC /On BDC {SECRET} EMC",
        f"{SECRET} 90 590 200 30 re S",
        f"{SECRET} 1 g {BOX} 0 g {SECRET}",
        f"1 g {SECRET} 0 g {SECRET}",
    ],
)
@pytest.mark.parametrize("page", ["", "/Rotate 270/CropBox[20 300 500 800]"])
def test_text_that_is_shown_is_kept(folder, content, page):
    assert words_shown(folder, content, page) == {"secret", "sum"}


def test_only_the_covered_part_of_a_word_is_left_out(folder):
    assert words_shown(folder, "BT /F 12 Tf 100 600 Td (card 98765432-1234) Tj ET 125 596 59 15 re f") == {
        "card",
        "1234",
    }


def test_what_is_written_over_hidden_text_is_kept(folder):
    over = "BT /F 12 Tf 100 600 Td (WITHHELD) Tj ET"
    assert words_shown(folder, f"{SECRET} {BOX} 1 g {over}") == {"WITHHELD"}
    assert words_shown(folder, f"/OC /Off BDC {SECRET} EMC /OC /On BDC {over} EMC") == {"WITHHELD"}


@pytest.mark.parametrize(("mark", "shown"), [("/Square/IC[0 0 0]", set()), ("/Highlight/C[1 1 0]", {"secret", "sum"})])
def test_an_annotation_hides_what_it_blacks_out(folder, mark, shown):
    annotation = f"<</Type/Annot/Subtype{mark}/Rect[90 590 290 620]/QuadPoints[90 620 290 620 90 590 290 590]>>"
    assert words_shown(folder, SECRET, "/Annots[9 0 R]", more=[annotation]) == shown


@pytest.mark.parametrize("beneath", [False, True])
def test_an_ocr_layer_is_kept_except_where_the_scan_is_blacked_out(folder, beneath):
    scan = lettered("Invoice total 4815")
    ImageDraw.Draw(scan).rectangle((375, 50, 560, 140), "black")
    canvas = Canvas(str(folder / "a.pdf"), pagesize=scan.size)
    if not beneath:
        canvas.drawImage(ImageReader(scan), 0, 0)
    canvas.setFontSize(56)
    canvas.drawString(60, 286, "Invoice total", mode=0 if beneath else 3)
    canvas.drawString(400, 286, "4815", mode=0 if beneath else 3)
    if beneath:
        canvas.drawImage(ImageReader(scan), 0, 0)
    canvas.save()
    assert pages_of(folder / "a.pdf")[0].text == "Invoice total"


def test_invisible_text_on_the_blank_part_of_a_picture_is_no_ocr_layer(folder):
    canvas = Canvas(str(folder / "a.pdf"), pagesize=(800, 400))
    canvas.drawImage(ImageReader(lettered("Logo")), 0, 0)
    canvas.drawString(60, 100, FILLER, mode=3)
    canvas.save()
    assert pages_of(folder / "a.pdf")[0].text == ""
