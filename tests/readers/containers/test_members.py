import io
import tempfile

import pypdfium2
import pytest
from PIL import Image

from seecite.core.errors import UnreadableError
from seecite.readers.containers import members
from tests.files import write_pdf
from tests.readers.reading import place_of, png, reading, tables_of, zipped

TABLE = "<h1>Fleet</h1><table><tr><th>Town<th>Bikes<tr><td>Quay<td>4</table>"


def test_members_are_told_apart_and_a_bad_one_costs_only_itself(folder):
    files = {
        "bad.docx": "words",
        "March/a.html": TABLE,
        "March\\a.html": TABLE,
        "inner.zip": zipped({"a.html": TABLE, "note.txt": "one\n\nwalrus"}),
        "__MACOSX/._a.html": "junk",
        "app/node_modules/a.js": "junk",
        "app/secrets.json": "{}",
    }
    items, info = reading(folder / "a.zip", zipped(files))
    assert [item.source.member for item in items[:3]] == ["March/a.html", "March/a (2).html", "inner.zip/a.html"]
    assert [table.number for table in tables_of(items)] == [0, 1, 2]
    assert {item.source.path for item in items} == {str(folder / "a.zip")}
    assert str(place_of("walrus", items)) == "a.zip, inner.zip/note.txt, line 3"
    assert info.omissions == (
        "bad.docx: it is damaged or is not a DOCX file; save it again",
        "app/secrets.json: it may hold keys or passwords",
    )


def test_members_keep_their_pixels_and_have_none_while_only_words_are_read(folder):
    files = {"a.pdf": write_pdf(folder / "a.pdf", "walrus").read_bytes(), "b.png": png("Platform nine").read()}
    (page,), info = reading(folder / "a.zip", zipped(files))
    assert (page.visual, info.omissions) == (False, ())
    (page, picture), _ = reading(folder / "a.zip", words_only=False)
    assert max(Image.open(io.BytesIO(page.snapshot)).size) >= 1600
    assert picture.snapshot and place_of("Platform nine", [picture]).box


def test_a_pdfs_attachments_are_read(folder):
    with pypdfium2.PdfDocument(write_pdf(folder / "plain.pdf", "cover")) as document:
        document.new_attachment("survey.txt").set_data(b"Six joists")
        document.save(folder / "a.pdf")
    items, _ = reading(folder / "a.pdf")
    assert [place_of(words, items).position for words in ("cover", "joists")] == ["page 1", "survey.txt, line 1"]


def test_a_name_cannot_lead_out_of_the_private_folder(folder, tmp_path, monkeypatch):
    (private := tmp_path / "temporary" / "deep").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(private))
    items, _ = reading(folder / "a.zip", zipped({"../../out.txt": "a", f"{tmp_path}/far.txt": "b"}))
    assert [item.text for item in items] == ["a", "b"] and items[0].source.member == "out.txt"
    assert list(tmp_path.rglob("*.txt")) == []


def test_nesting_stops_at_its_limit(folder):
    content = zipped({"a.txt": "innermost"})
    for _ in range(members.DEEPEST):
        content = zipped({"a.txt": "outer", "a.zip": content})
    items, info = reading(folder / "a.zip", content)
    assert [item.text for item in items] == ["outer"] * members.DEEPEST
    assert len(info.omissions) == 1 and "nested more than 5 deep" in info.omissions[0]


def test_an_archive_past_the_limit_is_refused_unread(folder, monkeypatch):
    monkeypatch.setattr(members, "LARGEST_UNPACKED", 1_000_000)
    bomb = zipped({"a.txt": "a " * 600_000})
    with pytest.raises(UnreadableError, match="more than the limit of 1 MB"):
        reading(folder / "a.zip", bomb)
    items, info = reading(folder / "a.zip", zipped({"bomb.zip": bomb, "b.txt": "walrus"}))
    assert [item.text for item in items] == ["walrus"] and info.omissions[0].startswith("bomb.zip: it unpacks")


def test_the_limit_on_members_is_shared_by_all_levels(folder, monkeypatch):
    monkeypatch.setattr(members, "MOST_MEMBERS", 8)
    inner = zipped({"a.txt": "a", "b.txt": "b", "c.txt": "c"})
    items, info = reading(folder / "a.zip", zipped({f"{number}.zip": inner for number in range(5)}))
    assert len(items) == 6 and info.omissions[0].startswith("the rest of it")


def test_a_member_is_searched_and_its_page_is_shown(folder, library, tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", "otter", "walrus").read_bytes()
    (folder / "a.zip").write_bytes(zipped({"March/report.pdf": pdf, "note.txt": "seal"}))
    library.add(folder)
    source = library.search("walrus")[0].source
    assert (source.member, source.page) == ("March/report.pdf", 2)
    assert max(library.render(source, 400).size) == 400
