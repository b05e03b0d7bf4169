import base64
import time
import zipfile

import pytest

from seecite.core.blocks import Code, Heading
from tests.files import items_in
from tests.readers.reading import png, reading, tables_of, text_in


def test_html_is_what_a_browser_shows(folder):
    picture = base64.b64encode(png("Platform nine").read()).decode()
    (folder / "a.html").write_bytes(
        f"""<meta charset="utf-8"><style>p {{}}</style><script>secret()</script><!-- secret --><p hidden>secret</p>
        <h1>Café</h1><div>Rent is <b>3</b>50<sup>2</sup> a<br>month</div>{"<div>" * 100}deep
        <table><tr><th rowspan=2>Town<th colspan=2>Bikes<tr><td>Old<td>New</table>
        <img src="data:image/png;base64,{picture}"><img alt="A map" src="http://127.0.0.1:1/map.png">""".encode(
            "cp1252"
        )
    )
    figure, text = items_in(folder / "a.html")
    assert text.text == "Café\nRent is 350² a\nmonth\ndeep\nTown | Bikes | Bikes\nTown | Old | New\nA map"
    assert (figure.text, figure.source.heading, text.embeds) == ("Platform nine", "Café", ("#0",))


def test_an_epub_is_read_in_the_order_of_its_spine(folder):
    with zipfile.ZipFile(folder / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="o/book.opf"/></container>')
        book.writestr(
            "o/book.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><item id="a" href="t/a%20b.xhtml"/>'
            '<item id="z" href="z.xhtml"/><itemref idref="z"/><itemref idref="a"/></package>',
        )
        book.writestr(
            "o/z.xhtml", '<?xml version="1.0"?><html><head><title/></head><body><h1>One</h1><p>Déjà</p></body></html>'
        )
        book.writestr("o/t/a b.xhtml", '<html><body><h1>Two</h1><img src="../p.png"/></body></html>')
        book.writestr("o/p.png", png("Platform nine").read())
    items = items_in(folder / "a.epub")
    assert [(item.source.heading, item.text) for item in items[:2]] == [("One", "One\nDéjà"), ("Two", "Platform nine")]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("£<del>100</del><ins>80</ins>", "£80"),
        ('£<span style="text-decoration: line-through">100</span>80', "£80"),
        ("10<sup>-6</sup>, 2<sup>n</sup> and the 1<sup>st</sup>", "10⁻⁶, 2^n and the 1st"),
        ('a<p style="VISIBILITY:hidden">b</p><p style="opacity:0">c</p><p style="font-size:0">d<b>e</b></p>', "a\ne"),
        ("<style>.old, p#x {display:none}</style><p class='a old'>a</p><p id=x>b</p>c", "c"),
        ("<style>@media print{.a{display:none} .b{display:none}}</style><p class=a>a<p class=b>b", "a\nb"),
        ("<style>.tab{display:none} .tab.open{display:block}</style><p class='tab open'>a", "a"),
        ("<ol start=4 type=i><li>a<ul><li>b</ul><li value=9><p>c<p>d</ol>", "iv. a\n- b\nix. c\nd"),
        ("<input type=checkbox checked>Yes <input type=password value=x><input value=12>", "☒ Yes 12"),
        ("<select><option>a<option selected>b</select>", "b"),
        ("$<ix:nonfraction>4</ix:nonfraction>,200", "$4,200"),
        ("<table><tr><td><h2>News</h2>a<td>b</table>", "News\na\nb"),
        ("<title>Fares</title>a", "Fares\na"),
        ("", ""),
    ],
)
def test_only_what_a_browser_shows_is_read(folder, html, shown):
    assert text_in(folder / "a.html", html) == shown


def test_a_page_keeps_its_structure(folder):
    html = """<title>Fares</title><meta name=author content="Harbour office"><h2>Adults</h2><pre>a\n  b</pre>
        <dl><dt>Single:<dd>4.50</dl><table><tr><th><th>2024<th>2023<tr><td>Revenue<td>9000<td>7000</table>"""
    (item,), info = reading(folder / "a.html", html)
    heading, code, field, table = item.blocks
    assert (heading, code, field.label.text, field.text) == (Heading("Adults", 2), Code("a\n  b"), "Single", "4.50")
    assert (table.header.cells, table.rows[0].cells) == (["", "2024", "2023"], ["Revenue", "9000", "7000"])
    assert (info.title, info.metadata) == ("Fares", {"author": "Harbour office"})


@pytest.mark.parametrize(("words", "encoding"), [("5 €", "iso-8859-15"), ("żółć", "iso-8859-2"), ("Да", "koi8-r")])
def test_a_declared_encoding_is_followed(folder, words, encoding):
    assert text_in(folder / "a.html", f'<meta charset="{encoding}"><p>{words}'.encode(encoding)) == words


@pytest.mark.parametrize("line", ['<font size="2">a line<br>', "<div><font>a line</b>", "<table><tr><td>a line"])
def test_unclosed_tags_take_linear_time(folder, line):
    def seconds(lines):
        start = time.process_time()
        assert text_in(folder / "a.html", line * lines).count("line") == lines
        return time.process_time() - start

    assert seconds(20_000) < 30 * seconds(2000)


def test_tables_and_hidden_text_outlast_deep_nesting(folder):
    rows = "".join(f"<tr><td><b>town{number}</b><td>{number}<s>0</s>" for number in range(3000))
    items, _ = reading(folder / "a.html", f"{'<font>' * 2000}<table><tr><th>Town<th>Bikes{rows}</table>")
    cells = [row.cells for table in tables_of(items) for row in table.rows]
    assert cells == [[f"town{number}", str(number)] for number in range(3000)]
