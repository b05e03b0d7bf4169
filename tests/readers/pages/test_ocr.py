import shutil

import docx
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from seecite.core.errors import UnreadableError
from seecite.readers.pages import tesseract
from tests.files import items_in, lettered
from tests.readers.pages.printing import read

RUSSIAN = "Товар отгружается после оплаты\nДоговор действует два года"
VIETNAMESE = "Công ty chúng tôi xin thông báo lịch nghỉ\nNhân viên được nghỉ từ thứ Hai"
GREEK = "Η σύμβαση ισχύει για δύο χρόνια\nΤο ενοίκιο καταβάλλεται κάθε μήνα"


def printed(words):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 30)
    except OSError:
        pytest.skip("needs the font DejaVu Sans")
    picture = Image.new("RGB", (800, 250), "white")
    ImageDraw.Draw(picture).text((40, 30), words, "black", font, spacing=18)
    return picture


@pytest.mark.parametrize(("words", "name"), [(RUSSIAN, "a.pdf"), (VIETNAMESE, "a.png"), (GREEK, "a.png")])
def test_a_scan_in_an_unknown_script_is_refused_with_the_cure(folder, words, name):
    printed(words).save(folder / name)
    with pytest.raises(UnreadableError, match=r"script.*ocr_languages"):
        items_in(folder / name)


def test_such_a_scan_in_a_word_file_is_named_too(folder):
    printed(RUSSIAN).save(folder / "scan.png")
    document = docx.Document()
    document.add_paragraph("The lease is below.")
    document.add_picture(str(folder / "scan.png"))
    document.save(folder / "a.docx")
    assert list(read(folder / "a.docx")[1].omissions) == [f"a picture in it has {tesseract.UNKNOWN_SCRIPT}"]


def test_the_page_that_could_not_be_read_is_named_and_leaves_no_junk(folder):
    lettered("Platform nine").save(folder / "a.pdf", save_all=True, append_images=[printed(RUSSIAN)])
    items, info = read(folder / "a.pdf")
    assert [item.text for item in items] == ["Platform nine", ""]
    assert list(info.omissions) == [f"page 2 has {tesseract.UNKNOWN_SCRIPT}"]


def test_accented_latin_is_read_without_complaint(folder):
    printed(words := "Où est la clé de la cave\nUmowa najmu, pięć złotych").save(folder / "a.png")
    (item,), info = read(folder / "a.png")
    assert (item.text.split(), list(info.omissions)) == (words.split(), [])


def test_a_photo_with_no_words_is_no_fault(folder):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)).resize((400, 300)).save(
        folder / "a.jpg"
    )
    (item,), info = read(folder / "a.jpg")
    assert (item.text, list(info.omissions)) == ("", [])


def test_a_word_cut_at_a_lines_end_is_mended(folder):
    lettered("She asked for a course of hydro-\ntherapy in the spring", size=40).save(folder / "a.png")
    assert "hydrotherapy" in items_in(folder / "a.png")[0].text


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract, with Russian and Vietnamese")
@pytest.mark.parametrize(("words", "code"), [(RUSSIAN, "ru"), (VIETNAMESE, "vie")])
def test_a_language_that_is_named_is_read(folder, words, code):
    printed(words).save(folder / "a.png")
    (item,), info = read(folder / "a.png", ocr_languages=[code])
    assert (item.text.split(), list(info.omissions)) == (words.split(), [])


def test_a_language_that_cannot_be_had_says_what_to_install(folder):
    printed(RUSSIAN).save(folder / "a.png")
    with pytest.raises(UnreadableError, match=r"Tesseract.*install it"):
        read(folder / "a.png", ocr_languages=["no-such-language"])
