import shutil
from pathlib import Path

import pytest
from PIL import Image

from seecite.core.errors import UnreadableError
from tests.files import items_in, lettered
from tests.readers.pages.printing import words_at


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


@pytest.mark.parametrize("name", ["photo.heic", "photo.jpg"])
def test_heic_is_decoded_whatever_it_is_called(folder, name):
    shutil.copy(Path(__file__).parent / "platform.heic", folder / name)
    assert items_in(folder / name)[0].text == "Platform nine"


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(folder):
    Image.new("1", (20_000, 20_000)).save(folder / "huge.png")
    with pytest.raises(UnreadableError, match="250 million pixels"):
        items_in(folder / "huge.png")
