import shutil
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from seecite.agent.grounding.quotes import occurrences
from seecite.core.errors import UnreadableError
from seecite.core.passages import passages, sentences
from seecite.core.source import padded
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from seecite.readers.pages.ocr import recognise
from seecite.readers.pixels import render
from tests.files import FILLER, items_in, lettered, write_pdf, write_pdf_of_glyphs, write_scan


def words_at(item, phrase, turn=0):
    """Crop the phrase's box out of the page, and read the crop."""
    box = item.locate(occurrences(phrase, item.text)[0]).box
    crop = render(item, padded(box, 0.004), 400).rotate(turn, expand=True)
    canvas = Image.new("RGB", (600, 400), "white")
    canvas.paste(crop, (100, 100))
    return " ".join(word.text for line in recognise(canvas) for word in line)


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


@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_exif_orientation_is_applied(folder, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    lettered("Platform nine").rotate(turn, expand=True).save(folder / "photo.jpg", exif=exif)
    assert words_at(items_in(folder / "photo.jpg")[0], "Platform") == "Platform"


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("clear.png", lettered("Platform nine", "RGBA", (0, 0, 0, 0))),
        ("palette.gif", lettered("Platform nine").convert("P")),
        ("print.jpg", lettered("Platform nine").convert("CMYK")),
        ("deep.png", lettered("Platform nine", "I", 60000, 9000).convert("I;16")),
    ],
)
def test_every_colour_mode_stays_readable(folder, name, picture):
    picture.save(folder / name)
    assert items_in(folder / name)[0].text == "Platform nine"


def test_each_page_of_a_tiff_is_read(folder):
    lettered("Front side").save(folder / "fax.tif", save_all=True, append_images=[lettered("Back side")])
    assert [(item.source.page, item.text) for item in items_in(folder / "fax.tif")] == [
        (1, "Front side"),
        (2, "Back side"),
    ]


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


@pytest.mark.parametrize("name", ["photo.heic", "photo.jpg"])
def test_heic_is_decoded_whatever_it_is_called(folder, name):
    shutil.copy(Path(__file__).parent / "platform.heic", folder / name)
    assert items_in(folder / name)[0].text == "Platform nine"


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(folder):
    Image.new("1", (20_000, 20_000)).save(folder / "huge.png")
    with pytest.raises(UnreadableError, match="250 million pixels"):
        items_in(folder / "huge.png")


@given(st.text("ab 销.\n", max_size=400), st.integers(4, 30))
def test_passages_and_sentences_lose_no_text(content, words):
    for spans in (passages(content, words), sentences(content)):
        assert "".join("".join(content[start:end].split()) for start, end in spans) == "".join(content.split())
