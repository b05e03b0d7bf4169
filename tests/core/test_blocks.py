from dataclasses import asdict
from decimal import Decimal

from markdown_it import MarkdownIt

from seecite.core.blocks import (
    Code,
    Field,
    Figure,
    Heading,
    ListItem,
    Margin,
    Paragraph,
    Row,
    Table,
    Words,
    blocks_from_bytes,
    blocks_to_bytes,
)
from seecite.core.rendering import item_of, markdown
from seecite.core.source import Source
from seecite.core.values import Notation
from seecite.readers.tables.grid import parts_of

ACCOUNTS = Table(
    Row(["", "2024", "2023"]),
    [Row(["Revenue", "", "7,000"]), Row(["Net income", "$19.99", "(1,250)"], exact=["", "19.987", ""])],
    title="Accounts",
)


def test_a_cell_knows_its_headers_its_value_and_its_place():
    item = item_of(Source("a.csv"), [Paragraph("Before."), ACCOUNTS])
    cells = {(cell.row_header, cell.column_header): cell for cell in item.blocks[1].cells()}
    assert cells["Revenue", "2024"].value is None
    assert cells["Revenue", "2023"].value.value == 7000
    assert cells["Net income", "2023"].value.value == -1250
    assert cells["Net income", "2024"].value[:2] == (Decimal("19.987"), "$")
    assert all(item[cell.span] == cell.text for cell in cells.values())


def test_a_part_reads_its_numbers_as_the_whole_table_does():
    table = Table(Row(["Sum"]), [Row(["3,5"]), *[Row(["1.250"])] * 20])
    *_, last = parts_of(table, words=8)
    assert {cell.value for cell in last.cells()} == {(1250, "", False)}


def test_blocks_come_back_from_bytes():
    table = Table(None, [Row(["é"], 4, exact=["1"])], 2, notations=[Notation(",", True)])
    blocks = [Heading("A", 2), Paragraph("b", lines=(1, 2)), ListItem("c", "2.1", 1), Field("d", Words("e"))]
    placed = item_of(Source("a"), [*blocks, Code(" f"), Figure("g"), Margin("h"), table]).blocks
    restored = blocks_from_bytes(blocks_to_bytes(placed))
    assert restored == placed
    assert list(map(asdict, restored)) == list(map(asdict, placed))


def test_markdown_joins_a_table_and_leaves_out_margins():
    first, second = (Table(Row(["Town", "Sum"]), [Row([town, ""])], 1) for town in ("Leeds", "York"))
    entries = [ListItem("one", "1."), ListItem("two", "(a)", 1), ListItem("three", "•", 1)]
    assert markdown([Heading("Towns", 2), first, Margin("Page 1"), second, *entries, Field("4", Words("Due"))]) == (
        "## Towns\n\n| Town | Sum |\n| --- | --- |\n| Leeds |  |\n| York |  |\n\n"
        "1. one\n   - (a) two\n   - three\n\nDue: 4"
    )


def test_text_stays_text_in_markdown():
    texts = ["a | b", "<b>x</b>", "*y* _z_ `w`", "![p](q)", "# no", "1. no", "- no", "&amp;", r"C:\a\|b", "snake_case"]
    written = markdown([*map(Paragraph, texts), Table(Row(texts), []), Code("```\nx")])
    *tokens, fence = MarkdownIt().enable("table").parse(written)
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert [[(child.type, child.content) for child in each] for each in inlines] == [[("text", t)] for t in texts * 2]
    assert fence.content == "```\nx\n"
