import io
import shutil
import struct
import subprocess
import zipfile
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as SheetImage

from seecite.core.errors import UnreadableError
from seecite.readers.tables.number_formats import shown
from tests.files import lettered
from tests.readers.tables.reading import cells_in, queried, read


@pytest.mark.parametrize(
    ("value", "code", "text", "exact"),
    [
        (5, "[$R$-416] 0", "R$ 5", "5"),
        (500, "[$₹-4009]0", "₹500", "500"),
        (5, '0 "kg"', "5 kg", "5"),
        (21340001, "00000-0000", "02134-0001", ""),
        (19.98765432, "$#,##0.00", "$19.99", "19.98765432"),
        (5, "0_%", "5", ""),
        (0.125, "0%", "13%", "12.5"),
        (-1250, "#,##0;[Red](#,##0)", "(1,250)", "-1250"),
        (1.5625, "[h]:mm", "37:30", "37.5 h"),
        (0.4375, "h:mm AM/PM", "10:30 AM", ""),
        (45689, "dd/mm/yy", "01/02/25", "2025-02-01"),
        (0.1 + 0.2, "General", "0.3", ""),
        (1.234, "General", "1.234", "1.234"),
        (123456789012345, "General", "123456789012345", ""),
        (5, ";;;", "", ""),
    ],
)
def test_a_number_is_shown_as_excel_shows_it(value, code, text, exact):
    assert shown(value, code) == (text, exact)


def workbook(path, rows, change=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(path)
    return path


@pytest.fixture(scope="module", params=["xlsx", "xls", "ods"])
def orders(request, tmp_path_factory):
    def change(sheet):
        sheet.title = "Orders"
        for row in range(2, 6):
            for column, code in zip("CDEF", ['"$"0.00', "0.0%", "dd/mm/yyyy", "[h]:mm"], strict=True):
                sheet[f"{column}{row}"].number_format = code
        sheet.merge_cells("A2:A3")
        sheet["C3"].comment = Comment("Refundable until August", "")
        sheet.row_dimensions[4].hidden = sheet.column_dimensions["G"].hidden = True
        sheet.row_dimensions.group(5, hidden=True)
        for state in ("hidden", "veryHidden"):
            other = sheet.parent.create_sheet(state)
            other["A1"], other.sheet_state = "secret", state

    rest = [0.125, date(2025, 2, 1), timedelta(hours=37.5), "secret"]
    rows = [["Team", "Item", "Cost", "Share", "Day", "Time", "secret"], ["North", "Apron", 1.004, *rest]]
    rows += [[None, "Badge", 1.004, *rest], ["secret", "secret", 50, *rest], ["South", "Cart", 1.004, *rest]]
    path = workbook(tmp_path_factory.mktemp("orders") / "a.xlsx", rows, change)
    if request.param != "xlsx":
        if not shutil.which("soffice"):
            pytest.skip("LibreOffice writes this format.")
        profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
        subprocess.run(["soffice", profile, "--convert-to", request.param, path.name], cwd=path.parent, check=True)
    return path.with_suffix(f".{request.param}")


def test_every_format_is_read_as_a_viewer_shows_it(orders):
    rest = ["$1.00", "12.5%", "01/02/2025", "37:30"]
    assert cells_in(orders) == [
        ["Team", "Item", "Cost", "Share", "Day", "Time"],
        *([*labels, *rest] for labels in [("North", "Apron"), ("North", "Badge"), ("South", "Cart")]),
    ]
    [item], info = read(orders)
    assert (item.source.page, item.source.lines, item.source.heading) == (1, (2, 5), "Orders")
    assert item.text.endswith("Note on C3 (North): Refundable until August")
    assert "secret" not in item.text and [section.title for section in info.outline] == ["Orders"]
    assert [item.locate(block.span).lines for block in item.blocks[2:]] == [(3, 3)]
    assert [omission[:7] for omission in info.omissions] == ["sheet 1", "sheet 2", "sheet 3"]


def test_totals_use_the_values_behind_what_is_shown(orders):
    result = queried(orders, "SELECT sum(cost), sum(share), max(day), sum(time) FROM a")
    assert result.rows == [(Decimal("3.012"), 37.5, date(2025, 2, 1), 112.5)]


def test_rows_that_a_filter_hides_are_read(tmp_path):
    def change(sheet):
        sheet.auto_filter.ref = "A1:B3"
        sheet.auto_filter.add_filter_column(0, ["Rent"])
        sheet.row_dimensions[3].hidden = True

    assert len(cells_in(workbook(tmp_path / "a.xlsx", [["Item", "Sum"], ["Rent", 1], ["Food", 2]], change))) == 3


def test_a_merged_amount_counts_once_and_a_merged_title_is_a_title(tmp_path):
    rows = [["Parcels"], ["Item", "Postage"], ["Book", 4], ["Pen", None], ["Ink", 3], ["Total", "=SUM(B3:B5)"]]
    path = workbook(tmp_path / "a.xlsx", rows, lambda sheet: [sheet.merge_cells(each) for each in ("A1:B1", "B3:B4")])
    assert read(path)[0][0].text.endswith("Parcels\nItem | Postage\nBook | 4\nPen | 4\nInk | 3\nTotal | =SUM(B3:B5)")
    assert queried(path, "SELECT sum(postage), count(*) FROM a").rows == [(7, 3)]


def test_tables_side_by_side_are_parted_but_spacing_is_not_a_parting(tmp_path):
    rows = [["Name", "Pay", None, "Van", "Miles"], ["Ann", 1, None, "Luton", 7], ["Bob", 2]]
    parted = [["Name", "Pay"], ["Ann", "1"], ["Bob", "2"], ["Van", "Miles"], ["Luton", "7"]]
    assert cells_in(workbook(tmp_path / "a.xlsx", rows)) == parted
    rows = [["Name", "Pay", None, "Tax", "Net"], ["Ann", 3, None, 1, 2]]
    assert len(cells_in(workbook(tmp_path / "b.xlsx", rows))) == 2


def test_words_in_a_picture_are_read(tmp_path):
    lettered("Platform nine").save(buffer := io.BytesIO(), "PNG")
    path = workbook(tmp_path / "a.xlsx", [["Item"]], lambda sheet: sheet.add_image(SheetImage(buffer), "F1"))
    assert [item.source.page for item in read(path, words_only=False)[0] if "Platform" in item.text] == [1]


def record(kind, *fields):
    """One of XLSB's, from bytes and strings."""
    body = b"".join(
        struct.pack("<I", len(each)) + each.encode("utf-16-le") if isinstance(each, str) else each for each in fields
    )
    return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body


def test_a_binary_workbook_has_its_number_formats(tmp_path):
    def relations(**targets):
        listed = (f'<Relationship Id="{kind}" Type="x/{kind}" Target="{part}"/>' for kind, part in targets.items())
        return f"<Relationships>{''.join(listed)}</Relationships>"

    def row(number, flags, label, amount):
        start = record(0, struct.pack("<IIHBB", number, 0, 300, 0, flags))
        return start + record(6, bytes(8), label) + record(5, struct.pack("<IId", 1, 1, amount))

    styles = [record(47, struct.pack("<HH", 0, number)) for number in (0, 164)]
    with zipfile.ZipFile(path := tmp_path / "a.xlsb", "w") as archive:
        archive.writestr("_rels/.rels", relations(officeDocument="book.bin"))
        archive.writestr("_rels/book.bin.rels", relations(worksheet="sheet.bin", styles="styles.bin"))
        archive.writestr("book.bin", record(156, bytes(8), "worksheet", "Loads"))
        archive.writestr("styles.bin", b"".join([record(44, struct.pack("<H", 164), '0.0 "kg"'), record(617), *styles]))
        archive.writestr("sheet.bin", row(0, 0, "Sand", 5.04) + row(1, 0x10, "secret", 1) + row(2, 0, "Lime", 2))
    assert cells_in(path) == [["Sand", "5.0 kg"], ["Lime", "2.0 kg"]]
    assert queried(path, "SELECT sum(column_2) FROM a").rows == [(Decimal("7.04"),)]


@pytest.mark.parametrize(
    "content", ["Item\tSum\nRent\t5\n", "<table><tr><th>Item</th><th>Sum</th></tr><tr><td>Rent</td><td>5</td></table>"]
)
def test_an_export_that_is_only_named_xls_is_read(tmp_path, content):
    (path := tmp_path / "a.xls").write_text(content)
    assert read(path)[0][0].text == "Item | Sum\nRent | 5"


def test_a_sheet_that_repeats_a_row_past_the_limit_is_refused_at_once(tmp_path):
    space = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
    cell = '<t:table-cell t:number-columns-repeated="1000"><p>x</p></t:table-cell>'
    row = f'<t:table-row t:number-rows-repeated="1000000">{cell}</t:table-row>'
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("content.xml", f'<spreadsheet xmlns:t="{space}"><t:table>{row}</t:table></spreadsheet>')
    with pytest.raises(UnreadableError, match="50,000,000 cells"):
        read(path)
