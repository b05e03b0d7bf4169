import gzip
from pathlib import Path

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from seecite.core.blocks import Heading, ListItem
from seecite.core.errors import UnreadableError
from tests.files import items_in
from tests.readers.reading import place_of, png, reading, text_in, zipped

ROWS = [["Town", "Bikes"], *([f"town{number}", str(number)] for number in range(2, 200))]
OPEN_DOCUMENT = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "style")
)


def test_word_is_cited_by_heading_with_its_tables_pictures_and_footer(folder, library):
    document = docx.Document()
    document.styles["Normal"].font.name = "A Font That Nobody Has"
    document.add_heading("Costs")
    document.add_paragraph("The rent is 40 euros.")
    document.add_picture(png("Platform nine"))
    document.add_heading("Fleet", 2)
    table = document.add_table(0, 2)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Draft for the board"
    document.save(folder / "a.docx")
    items = items_in(folder / "a.docx")
    assert [place_of(words, items).heading for words in ("40 euros", "Platform", "town150")] == [
        "Costs",
        "Costs",
        "Fleet",
    ]
    assert place_of("for the board", items).page is None
    chunks = [item.text for item in items if "town" in item.text]
    assert len(chunks) > 1 and all("Town | Bikes\n" in chunk for chunk in chunks)
    library.add(folder)
    assert library.render(library.search("Platform nine")[0].source, 400).size == (400, 200)


@pytest.mark.parametrize(("content", "cause"), [(b"\xd0\xcf\x11\xe0....", "has a password"), (b"words", "not a DOCX")])
def test_an_office_file_that_is_no_archive_names_the_cause(folder, content, cause):
    (folder / "a.docx").write_bytes(content)
    with pytest.raises(UnreadableError, match=cause):
        items_in(folder / "a.docx")


def written(path, xml):
    document = docx.Document()
    document.styles.add_style("Unseen", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{xml}</w:p>"))
    document.save(path)
    return path


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def form_box(state):
    data = f"<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>"
    return (
        f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
        '<w:r><w:instrText>FORMCHECKBOX</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (run("£") + run("500", "<w:strike/>") + run("750"), "£750"),
        (run("a") + run("b", "<w:vanish/>") + run("c", '<w:rStyle w:val="Unseen"/>'), "a"),
        (run("a", '<w:vanish w:val="0"/>'), "a"),
        (f"<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{run('7')}</w:ins>", "7"),
        (f"<w:moveFrom>{run('a')}</w:moveFrom><w:moveTo>{run('b')}</w:moveTo>", "b"),
        (f'<w:fldSimple w:instr="=SUM(ABOVE)">{run("4,200")}</w:fldSimple>', "4,200"),
        (run("10") + run("-6", '<w:vertAlign w:val="superscript"/>'), "10⁻⁶"),
        ("<m:oMath><m:r><m:t>F=90</m:t></m:r></m:oMath>", "F=90"),
        (form_box("<w:checked/>") + run(" Yes ") + form_box('<w:default w:val="0"/>') + run(" No"), "☒ Yes ☐ No"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run(" Paid"), "☒ Paid"),
    ],
)
def test_docx_is_what_word_shows(folder, xml, shown):
    assert text_in(written(folder / "a.docx", xml)) == shown


def test_docx_has_its_title_numbers_and_comments(folder):
    document = docx.Document()
    document.core_properties.author = "Harbour office"
    document.add_heading("Lease", 0)
    document.add_heading("Terms", 2)
    first, _ = (document.add_paragraph(words, "List Number") for words in ("Pay monthly", "No pets"))
    document.add_comment(first.runs, "Or weekly?", author="Tenant")
    document.save(folder / "a.docx")
    (item,), info = reading(folder / "a.docx")
    assert item.text == "Lease\nTerms\n1. Pay monthly\nComment by Tenant: Or weekly?\n2. No pets"
    assert item.blocks[:3] == (Heading("Lease"), Heading("Terms", 2), ListItem("Pay monthly", "1."))
    assert (info.title, info.metadata["author"]) == ("Lease", "Harbour office")


def test_odt_is_what_a_viewer_shows(folder):
    content = f"""<office:document-content {OPEN_DOCUMENT}><office:automatic-styles>
        <style:style style:name="A"><style:text-properties text:display="none"/></style:style>
        <style:style style:name="B"><style:text-properties style:text-position="super 58%"/></style:style>
        </office:automatic-styles><office:body><office:text><text:h text:outline-level="2">Dose</text:h>
        <text:p>10<text:span text:style-name="B">-6</text:span><text:span text:style-name="A">secret</text:span>
        <office:annotation><text:p>Check</text:p></office:annotation>grams</text:p>
        </office:text></office:body></office:document-content>"""
    package = zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    (item,), _ = reading(folder / "a.odt", package)
    assert (item.text, item.blocks[0]) == ("Dose\n10⁻⁶ grams\nComment: Check", Heading("Dose", 2))


@pytest.mark.parametrize("name", ["a.rtf", "a.doc"])
def test_rtf_is_what_a_viewer_shows_under_either_name(folder, name):
    content = (
        r"{\rtf1\ansi\ansicpg1252{\stylesheet{\s1\b heading 1;}}{\info{\title Caf\'e9}}\pard\s1 Dose\par"
        r"\pard 10{\super\f0 -6}{\v secret}{\deleted 5} in C:\\v\par}"
    )
    (item,), info = reading(folder / name, content)
    assert (item.text, item.source.heading, info.title) == ("Dose\n10⁻⁶ in C:\\v", "Dose", "Café")


def test_doc_keeps_its_numbers_and_tables_and_leaves_out_hidden_text(folder):
    items, info = reading(folder / "a.doc", gzip.decompress(Path(__file__).with_name("terms.doc.gz").read_bytes()))
    assert items[0].text == "Terms\n1. Pay £750 monthly\n2. Keep dust under 10⁻⁶\nRoom | Rent\nAttic | 300"
    assert (items[0].source.heading, info.metadata["author"]) == ("Terms", "Harbour office")


def test_a_web_page_that_is_named_doc_is_read(folder):
    assert text_in(folder / "a.doc", "<html><p>Rent is due") == "Rent is due"
