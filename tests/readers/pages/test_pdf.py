import pypdfium2 as pdfium
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from seecite.agent.grounding.quotes import occurrences
from seecite.core.errors import UnreadableError
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from tests.files import FILLER, items_in, lettered, write_pdf, write_pdf_of_glyphs, write_scan
from tests.readers.pages.printing import blocks_of, pages_of, read, text, typeset, words_at


def test_page_numbers_are_exact_after_a_blank_page(folder):
    items = items_in(write_pdf(folder / "a.pdf", "first fact", "", "last fact"))
    assert [(item.source.page, item.text.split("\n")[0]) for item in items] == [
        (1, "first fact"),
        (2, ""),
        (3, "last fact"),
    ]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_box_covers_its_word_on_a_rotated_and_cropped_page(folder, rotation):
    with pdfium.PdfDocument(write_pdf(folder / "a.pdf", "alpha walrus omega")) as document:
        document[0].set_rotation(rotation)
        document[0].set_cropbox(40, 300, 500, 820)
        document.save(folder / "turned.pdf")
    assert words_at(items_in(folder / "turned.pdf")[0], "walrus", turn=rotation) == "walrus"


def test_a_scan_is_recognised_with_its_word_positions(folder):
    (item,) = items_in(write_scan(folder / "scan.pdf", "Invoice total 4815"))
    assert item.text == "Invoice total 4815"
    assert words_at(item, "4815") == "4815"


def test_a_stamp_in_real_text_does_not_hide_the_scan_beneath(folder):
    stamp = "Received by the records office and filed on the second of May"
    (item,) = items_in(write_scan(folder / "scan.pdf", "Invoice total 4815", stamp))
    assert item.text == f"Invoice total 4815\n{stamp}"


def test_a_huge_page_is_rendered_within_bounds(folder):
    canvas = Canvas(str(folder / "huge.pdf"), pagesize=(14400, 14400))
    canvas.drawString(7000, 7000, "needle")
    canvas.save()
    (item, picture), _ = format_of(folder / "huge.pdf").reader.read(folder / "huge.pdf", Options())
    assert item.text == "needle"
    assert max(picture.size) <= 1601


def test_a_locked_pdf_needs_its_password_once(folder):
    path = write_pdf(folder / "locked.pdf", "secret walrus", password="open")
    with pytest.raises(UnreadableError, match="locked with a password"):
        items_in(path)
    assert words_at(items_in(path, ["wrong", "open"])[0], "walrus") == "walrus"


def test_an_owner_password_does_not_lock(folder):
    assert "walrus" in items_in(write_pdf(folder / "a.pdf", "walrus", owner_password="mine"))[0].text


@pytest.mark.parametrize("turn", [90, 180, 270, 4])
def test_a_turned_or_skewed_scan_is_read_in_order(folder, turn):
    lines = ["The harbour office opens at nine", "Tickets cost fourteen euros each", "Dogs travel free on Sundays"]
    lettered("\n".join(lines), size=34).rotate(turn, expand=True, fillcolor="white").save(folder / "scan.pdf")
    (item,) = items_in(folder / "scan.pdf")
    assert item.text.split("\n") == lines
    assert "fourteen" in words_at(item, "fourteen", turn=-turn * (turn > 10))


def test_a_scans_columns_are_read_one_after_the_other(folder):
    page = Image.new("RGB", (1600, 400), "white")
    columns = [[f"the {side} column has line {n} here" for n in "abcde"] for side in ("left", "right")]
    for number, lines in enumerate(columns):
        page.paste(lettered("\n".join(lines), size=40), (800 * number, 0))
    page.save(folder / "scan.png")
    assert items_in(folder / "scan.png")[0].text.split("\n") == columns[0] + columns[1]


def test_a_forms_values_stand_beside_their_labels(folder):
    canvas = Canvas(str(folder / "form.pdf"))
    for height, label in [(700, "Tenant:"), (600, "Has pets:"), (100, FILLER)]:
        canvas.drawString(72, height, label)
    canvas.acroForm.textfield(name="tenant", x=150, y=690, value="Harbour Bikes")
    canvas.acroForm.checkbox(name="pets", x=150, y=595, checked=True)
    canvas.textAnnotation("Ask about the deposit", Rect=(300, 300, 320, 320))
    canvas.save()
    (item,) = items_in(folder / "form.pdf")
    assert item.text.split("\n") == ["Tenant: Harbour Bikes", "Has pets: [x]", FILLER, "Ask about the deposit"]
    assert item.locate(occurrences("Harbour", item.text)[0]).box[0] == pytest.approx(150 / 595, abs=0.01)


def test_a_font_without_its_letters_goes_to_ocr(folder):
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
    canvas = Canvas(str(folder / "a.pdf"))
    canvas.setFont("Vera", 22)
    for line in range(4):
        canvas.drawString(60, 700 - 50 * line, "çàéèêëîïôùûüÿñãõ"[line : line + 9] + " éàè çôù îïë")
    canvas.drawString(60, 400, "Walrus")
    canvas.save()
    (folder / "a.pdf").write_bytes((folder / "a.pdf").read_bytes().replace(b"/ToUnicode", b"/NoUnicode"))
    (item,) = items_in(folder / "a.pdf")
    assert "Walrus" in item.text
    assert item.text.replace("\n", "").isprintable()


def test_arabic_drawn_backwards_in_presentation_forms_is_stored_as_typed(folder):
    # "In the year 2024", as a PDF draws it: left to right, each letter in its joined shape.
    write_pdf_of_glyphs(folder / "a.pdf", "2024 \ufee1\ufe8e\ufecb \ufef2\ufed3")
    words = items_in(folder / "a.pdf")[0].text.split()
    assert {"في", "عام", "2024"} <= set(words)
    assert words.index("في") + 1 == words.index("عام")


def test_a_ligature_in_arabic_keeps_its_letters_in_order(folder):
    write_pdf_of_glyphs(folder / "a.pdf", ["م", "لا", "س", " ", "ا", "ن", "لم", "ع"])
    assert pages_of(folder / "a.pdf")[0].text.split()[:2] == ["علمنا", "سلام"]


def test_raised_digits_are_not_part_of_the_number(folder):
    line = "It held 10<super>6</super>, then 10<super>-3</super> of H<sub>2</sub>O on the 2<super>nd</super> day."
    assert pages_of(typeset(folder / "a.pdf", text(line)))[0].text == "It held 10⁶, then 10⁻³ of H2O on the 2nd day."


def test_title_metadata_bookmarks_and_labels_are_read(folder):
    canvas = Canvas(str(folder / "a.pdf"), invariant=True)
    canvas.setTitle("Harbour plan")
    canvas.setAuthor("Port Office")
    canvas.addPageLabel(0, style="ROMAN_LOWER", start=4)
    for level, title in enumerate(["Preface", "Thanks"]):
        canvas.drawString(72, 700, title)
        canvas.bookmarkPage(title)
        canvas.addOutlineEntry(title, title, level)
        canvas.showPage()
    canvas.save()
    items, info = read(folder / "a.pdf", words_only=True)
    assert [item.label for item in items] == ["iv", "v"]
    assert (info.title, info.metadata) == ("Harbour plan", {"author": "Port Office", "date": "2000-01-01"})
    outline = [(section.title, section.level, section.source.page, section.label) for section in info.outline]
    assert outline == [("Preface", 1, 1, "iv"), ("Thanks", 2, 2, "v")]


@pytest.mark.parametrize("title", ["Microsoft Word - plan.doc", "untitled", "Slide 1", "plan_v3.indd", " "])
def test_a_title_that_a_program_made_up_is_ignored(folder, title):
    canvas = Canvas(str(folder / "a.pdf"))
    canvas.setTitle(title)
    canvas.showPage()
    canvas.save()
    assert read(folder / "a.pdf", words_only=True)[1].title is None


def test_words_in_a_picture_on_a_page_of_text_are_read_once_and_in_place(folder):
    canvas, picture = Canvas(str(folder / "a.pdf")), ImageReader(lettered("Voucher 7391"))
    for _ in range(2):
        for line in range(5):
            canvas.drawString(72, 700 - 14 * line, FILLER)
        canvas.drawImage(picture, 72, 400, 300, 150)
        canvas.drawString(72, 300, "After the picture")
        canvas.showPage()
    canvas.save()
    first, second = items_in(folder / "a.pdf")
    assert blocks_of(first)[-2:] == [("figure", "Voucher 7391"), ("paragraph", "After the picture")]
    assert words_at(first, "7391") == "7391"
    assert "Voucher" not in second.text


def test_a_form_field_is_named_by_the_label_above_it_and_a_password_is_left_out(folder):
    canvas = Canvas(str(folder / "form.pdf"))
    canvas.drawString(60, 500, "Employer")
    canvas.acroForm.textfield(name="a", x=60, y=472, height=20, value="Harbour Trust")
    canvas.acroForm.textfield(name="b", x=60, y=200, value="swordfish", fieldFlags="password")
    canvas.drawString(60, 420, "Smoker?")
    for x, answer in [(150, "Yes"), (230, "No")]:
        canvas.acroForm.checkbox(name=answer, x=x, y=417, size=14, checked=answer == "No")
        canvas.drawString(x + 20, 420, answer)
    canvas.save()
    assert pages_of(folder / "form.pdf")[0].text == "Employer: Harbour Trust\nSmoker?: [ ] Yes [x] No"


@pytest.mark.parametrize(
    ("lines", "draw", "has_picture"),
    [
        (20, lambda canvas: None, False),
        (20, lambda canvas: [canvas.rect(50, y, 500, 14, stroke=0, fill=1) for y in range(100, 400, 28)], False),
        (20, lambda canvas: [canvas.rect(x, 100, 40, x / 2, stroke=0, fill=1) for x in range(100, 400, 60)], True),
        (20, lambda canvas: canvas.circle(300, 200, 80, fill=1), True),
        (20, lambda canvas: canvas.drawImage(ImageReader(Image.new("RGB", (99, 99), "red")), 100, 100), True),
        (2, lambda canvas: None, True),
    ],
    ids=["text", "shaded rows", "bars", "a pie", "a photo", "a title page"],
)
def test_a_page_of_plain_text_gives_no_picture_to_encode(folder, lines, draw, has_picture):
    canvas = Canvas(str(path := folder / "a.pdf"))
    for line in range(lines):
        canvas.drawString(50, 800 - 15 * line, "the ferry leaves at noon on most days")
    canvas.setFillColor("steelblue")
    draw(canvas)
    canvas.save()
    _, picture = next(format_of(path).reader.read(path, Options()))
    assert (picture is not None) == has_picture
